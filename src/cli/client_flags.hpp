#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "bida/client.hpp"
#include "cli/command.hpp"
#include "client/core/ids.hpp"
#include "client/files/downloader.hpp"
#include "client/transport/transport.hpp"

namespace bida::cli {

/// The flags that every client command takes, and the client that they describe.
class ClientFlags {
 public:
  void describe(Flags& flags);
  /// All but --state, for a command that keeps none.
  void describe_server(Flags& flags);

  [[nodiscard]] std::string token() const;
  [[nodiscard]] client::Claims claims() const;
  [[nodiscard]] client::Endpoint endpoint() const;
  /// A bare link to the server, not yet connected.
  [[nodiscard]] std::unique_ptr<client::Transport> transport() const;
  /// For requests over HTTP, whose outages it reports on standard error. These flags must outlive it.
  [[nodiscard]] client::Downloader::Source http_source() const;
  /// Opens the state file, which is `command`'s own unless --state names another.
  [[nodiscard]] Client open(std::string_view command, Options options = {}) const;

  /// A handler for Client::on_connection that calls `say` when an outage starts, changes its cause or ends. It throws
  /// when waiting cannot help, because the one token that there is has expired, or because the server has yet to show a
  /// certificate that passes.
  [[nodiscard]] std::function<void(const Connection&)> outage_reporter(std::function<void(std::string_view)> say) const;

 private:
  std::string url_ = "ws://127.0.0.1:7420";
  std::string ca_file_;
  std::string token_;
  std::string token_file_;
  std::string state_;
};

/// Throws the CommandError that tells the user about `error`.
[[noreturn]] void fail_with(const Error& error);

/// Returns `chat` if it names a chat, else throws std::invalid_argument: for a Setter.
const std::string& require_chat_name(const std::string& chat);

}  // namespace bida::cli
