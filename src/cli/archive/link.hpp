#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/archive/format.hpp"
#include "cli/archive/remote.hpp"
#include "protocol/limits.hpp"

namespace bida::cli::archive {

/// An `ok` or an `error`.
struct Answer {
  Json frame;
  bool was_resent = false;  ///< If so, a `duplicate` may stem from the first try.

  [[nodiscard]] bool is_ok() const { return frame["type"].string() == "ok"; }
  [[nodiscard]] bool is_duplicate() const { return frame["duplicate"].boolean(); }
  /// Empty for an `ok`.
  [[nodiscard]] std::string_view code() const { return frame["code"].string(); }
  [[nodiscard]] std::string_view message() const { return frame["message"].string(); }
};

/// A WebSocket for one thread's requests. It connects when it is first needed, and after an outage sends the unanswered
/// requests again. It throws what Patience does, and if the server refuses the token.
class Link {
 public:
  explicit Link(Remote& remote) : remote_(remote), transport_(remote.flags().transport()) {}

  /// Keeps several of `requests` in flight, and gives their answers in the same order.
  std::vector<Answer> ask_all(const std::vector<std::string>& requests);
  Answer ask(std::string request);
  protocol::Limits limits();

 private:
  /// Goes on with `requests` until all are answered, or else says why the connection has ended.
  std::optional<Error> exchange(const std::vector<std::string>& requests, std::vector<Answer>& answers,
                                Patience& patience);
  /// Takes in one message from the server, and gives the cause if it has a `bye`.
  std::optional<Error> receive(const std::string& message, std::vector<Answer>& answers);

  Remote& remote_;
  std::unique_ptr<client::Transport> transport_;
  Json welcome_;              ///< Null while there is no connection.
  std::size_t doubtful_ = 0;  ///< How many of the present requests were sent on a connection that has ended.
  std::size_t sent_ = 0;
};

}  // namespace bida::cli::archive
