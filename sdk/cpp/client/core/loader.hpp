#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "client/core/view.hpp"

namespace bida::client {

/// Names a load that the app is waiting for.
using Ticket = std::uint64_t;

/// Decides which queries to ask, and holds each answer until the cursor has reached its `head`.
class Loader {
 public:
  struct OutgoingQuery {
    std::uint64_t number = 0;  ///< For on_answer().
    std::string id{};
    std::string frame{};
  };

  /// A page that load_older() has saved.
  struct OlderPage {
    std::string chat{};
    std::size_t messages = 0;
  };

  explicit Loader(Ledger& ledger) : ledger_(ledger), wants_blocks_(ledger.meta().needs_reload) {}

  Status follow(const std::string& chat, bool on);
  bool follows(const std::string& chat) const { return followed_.contains(chat); }
  Ticket load_older(const std::string& chat, std::size_t limit);
  /// Its result also shows that every event from before the call has been saved.
  Ticket load_blocks() { return add_job({.query = {.kind = Kind::blocks}}); }
  /// The same, for a page of history that holds only that message. Nothing is stored.
  Ticket look_up(const std::string& chat, std::uint64_t seq);
  /// `query` has been checked.
  Ticket pass_through(Json query) { return add_job({.query = {.kind = Kind::other}, .frame = std::move(query)}); }
  /// Gives the answer to `take` and keeps no copy. That runs inside a transaction: at once for a refusal, and otherwise
  /// with the cursor at the answer's `head`. If the transaction fails, the query is asked again.
  Ticket load_page(Json query, std::function<void(const Json& answer)> take);
  /// The server's answer, once it has been applied.
  const std::optional<Result<Json>>& result(Ticket ticket) const { return jobs_.at(ticket).result; }
  void release(Ticket ticket) { jobs_.erase(ticket); }
  /// Whether all that the store should have is loaded, as of the last next_queries().
  bool idle() const { return idle_ && open_.empty(); }

  /// Up to `room` queries to send now. Their ids avoid those in use, or a query's answer could be taken for that of a
  /// write which it has overtaken. Throws StoreError.
  std::vector<OutgoingQuery> next_queries(std::size_t room, const std::function<bool(std::string_view id)>& is_in_use);
  /// Whether an answer is waiting for the cursor.
  bool holds_answers() const { return !held_.empty(); }
  void on_answer(std::uint64_t number, Json answer);
  /// Inside a transaction, after every answer and event: applies the answers that the cursor has reached.
  void apply_due();
  std::vector<OlderPage> take_older_pages() { return std::exchange(older_pages_, {}); }
  void on_outdated(std::string_view chat, Outdated what);
  void on_disconnect();
  /// After a reset or a failed save: whatever was loaded may be gone.
  void start_over();

 private:
  /// `newest`, `older`, `lookup` and `page` ask for history. So does `verify`, for queued messages that are in doubt.
  enum class Kind { chat_list, chat, newest, members, older, blocks, verify, lookup, page, other };

  struct Query {
    Kind kind = Kind::other;
    std::string chat{};
    std::uint64_t seq = 0;   // The bound: `older` ends before it; `verify` and `lookup` start at it.
    Ticket ticket = 0;       // 0 when nobody waits for it
    bool overtaken = false;  // The chat changed after it was asked, so a refusal may no longer hold.
  };

  struct Job {
    Query query{};
    std::size_t limit = 0;
    Json frame{};
    std::function<void(const Json&)> take{};
    std::optional<Result<Json>> result{};
  };

  /// What a followed chat lacks.
  struct Missing {
    bool history = true;
    bool members = true;
    bool refused = false;  // The server has refused one of them on this connection.
  };

  struct Held {
    std::uint64_t number = 0;
    Json answer{};
  };

  Ticket add_job(Job job);
  std::vector<Query> wanted_queries();
  void want_stale_chats(std::vector<Query>& wanted);
  void end_listing();
  bool is_open(const Query& query) const;
  std::string frame_of(const Query& query, const std::string& id) const;
  /// Returns false if the answer is of no use, so that the query is asked again.
  bool apply(const Query& query, const Json& answer);
  void apply_entries(const Json& answer);
  void finish(const Query& query, const Json& answer);

  Ledger& ledger_;
  std::map<std::string, Missing> followed_;
  std::map<Ticket, Job> jobs_;
  std::map<std::uint64_t, Query> open_;  // Asked, and not yet applied.
  std::deque<Held> held_;
  std::vector<OlderPage> older_pages_;
  std::string next_page_;
  std::size_t listed_pages_ = 0;      // Of the pass through the chat list that is under way.
  std::size_t single_loads_due_ = 0;  // Stale chats to load one by one before another pass may begin.
  std::uint64_t last_number_ = 0;
  Ticket last_ticket_ = 0;
  bool wants_blocks_ = false;
  bool list_refused_ = false;  // A refused list or chat is not asked for again until the next connection.
  std::set<std::string> refused_chats_;
  bool idle_ = false;
};

}  // namespace bida::client
