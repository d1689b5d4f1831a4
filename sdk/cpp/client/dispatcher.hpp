#pragma once

#include <functional>
#include <span>
#include <stop_token>

#include "client/driver.hpp"

namespace bida::client {

struct Handlers {
  std::function<void(const Message&)> message;
  std::function<void(std::span<const Message>)> messages;
  std::function<void(const Changes&)> change;
  std::function<void(const Connection&)> connection;
  std::function<void(const Failure&)> failure;
  std::function<void(const std::string&)> reset;
  std::function<void(const Event&)> event;
  std::function<void(const Typing&)> typing;
  std::function<void(const Presence&)> presence;
  std::function<void(const UploadProgress&)> upload;

  bool take_messages() const { return message || messages; }
};

/// Client::run(): calls the app's handlers on this thread, never under the driver's lock.
Status dispatch(Driver& driver, const Handlers& handlers, const std::string& user, const std::stop_token& stop);

}  // namespace bida::client
