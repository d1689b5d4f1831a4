// A client core on a virtual clock, facing a server that a test scripts. See tests/exchanges/README.md.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/core/core.hpp"
#include "client/flaky_disk.hpp"

namespace bida::test {

using protocol::Json;

Json json_of(std::string_view text);
/// `base` with the fields of `overrides` in place of its own.
Json merged(const Json& base, const Json& overrides);

/// A `message` event from bob, whose id is "b" and its seq, with these fields changed.
std::string message_at(std::uint64_t pos, std::string_view chat, std::uint64_t seq, std::string_view changes = "{}");

class Rig {
 public:
  explicit Rig(client::CoreOptions options = {}, bool with_handler = true);

  client::Core& core() { return *core_; }
  client::Now now() const { return {elapsed_ms_, epoch_ms + elapsed_ms_ + clock_error_ms_}; }
  bool link_up() const { return link_up_; }

  /// Lets the client do all that it can without time passing.
  void settle();
  void wait(std::int64_t ms);
  /// Moves the wall clock alone, as a suspend or setting the clock does.
  void jump_clock(std::int64_t ms);
  /// Moves both clocks without letting the client run, as when its process is stopped.
  void freeze(std::int64_t ms);
  /// Waits until the client tries to connect, and returns how long that took.
  std::int64_t await_attempt();
  /// Accepts the client's next attempt, and returns its first frame.
  Json accept();
  void welcome(const Json& hello, const Json& fields = {});
  void connect(std::string_view welcome_fields = "{}") { welcome(accept(), json_of(welcome_fields)); }
  void push(const Json& frames);
  void push(std::string_view frames) { push(json_of(frames)); }
  void cut();
  void restart(bool with_handler = true);
  void restart(client::CoreOptions options);
  Result<std::string> write(std::string_view frame);
  /// The frames of that type sent on this connection.
  std::vector<Json> sent(std::string_view type) const;

  /// What the app is shown of a chat.
  std::vector<Message> messages(const std::string& chat);

  FlakyDisk disk;
  client::Store& store = disk.store();
  /// Besides the fields of the exchanges, `damaged` lists the queries that get that error, each as "TYPE CHAT", and
  /// `profiles` has the profile of each user who is known.
  Json server = json_of("{}");
  std::function<Result<std::string>()> token = [] { return std::string("t1"); };
  bool handler_works = true;

  // What the client did.
  std::vector<Json> writes;
  std::uint64_t acked = 0;
  std::size_t largest_message = 0;
  std::vector<Message> handled;
  std::vector<client::Notice> notices;
  int tokens_fetched = 0;
  std::map<std::uint64_t, client::UploadCall> calls;  ///< Those that are under way, by number.

 private:
  static constexpr std::int64_t epoch_ms = 1'800'000'000'000;

  bool step();
  void receive(const Json& frame);
  bool answer_queries();
  std::string answer(const Json& query) const;
  std::uint64_t head() const;
  void run_handler();

  client::CoreOptions options_;
  std::optional<client::Core> core_;
  std::uint64_t restarts_ = 0;
  std::int64_t elapsed_ms_ = 0;
  std::int64_t clock_error_ms_ = 0;
  std::int64_t deadline_ms_ = 0;
  bool attempting_ = false;
  bool link_up_ = false;
  std::uint64_t pushed_pos_ = 0;
  std::vector<Json> frames_;
  std::deque<Json> unanswered_;
  int pings_ = 0;
};

}  // namespace bida::test
