#pragma once

#include "bida/client.hpp"
#include "client/dispatcher.hpp"
#include "client/driver.hpp"
#include "client/sqlite/state_file.hpp"

namespace bida {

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
