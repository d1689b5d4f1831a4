#pragma once

#include "bida/client.hpp"
#include "client/dispatcher.hpp"
#include "client/driver.hpp"
#include "client/sqlite/state_file.hpp"

namespace bida {
namespace client {

/// The `send` for a draft, under a fresh id unless it has one. `files` is what an Intake has made of the draft's.
Result<std::string> send_frame(Core& core, Now now, const std::string& chat, const Draft& draft, bool streaming = false,
                               std::string_view files = {});

}  // namespace client

class Client::Impl {
 public:
  Impl(const Options& options, client::Endpoint endpoint, std::unique_ptr<client::Store> store,
       const Result<std::string>& token)
      : user(store->meta().user),
        driver(options, std::move(endpoint), std::move(store), token,
               [path = std::filesystem::absolute(options.state)] { return client::delete_state_file(path); }) {}

  /// Starts the driver, unless the store cannot note that a handler follows it: events would pass that handler by.
  Status start();

  const std::string user;
  client::Handlers handlers;
  client::Driver driver;
};

}  // namespace bida
