#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/connections.hpp"

namespace bida::engine {

/// The writes that are decided and answered together.
struct Batch {
  /// Once it is decided, it has its answer, or else why its caller is shut out.
  struct Write {
    Connection* connection = nullptr;
    const Connection::WaitingCall* waiting = nullptr;
    model::Answer answer;
    std::optional<protocol::Bye> bye;
    bool damaged = false;  ///< it needs damaged data, and is to be refused
  };
  /// One user's writes, of which the first `decided` have added `weight` to the batch.
  struct Turn {
    std::string user;
    std::size_t begin = 0;
    std::size_t end = 0;
    std::size_t decided = 0;
    std::uint64_t weight = 0;
  };

  /// Consecutive turns, whose first `most_writes` writes become one commit.
  struct Part {
    Batch& batch;
    std::span<Turn> turns;
    std::size_t most_writes = SIZE_MAX;

    [[nodiscard]] std::size_t size() const {
      return turns.empty() ? 0 : std::min(most_writes, turns.back().end - turns.front().begin);
    }
  };

  std::vector<Write> writes;
  std::vector<Turn> turns;
};

/// Shares the batches out among users, however many connections each has. A user gets one turn in a batch, which ends
/// once it has cost a certain weight. A single write can cost far more than that. So a user who has filled a turn
/// then waits for its commit and, while others are writing too, long enough to take at most a third of the time.
class Turns {
 public:
  /// `shared` says that other engines use the store too. Their writers wait for this one's locks unseen, so there
  /// others always count as writing, except for an admin.
  Turns(Connections& connections, std::uint64_t weight_per_turn, bool shared);

  [[nodiscard]] std::uint64_t weight_per_turn() const { return weight_per_turn_; }

  /// For a connection that wants_to_write().
  void add(Connection& connection);
  /// Whether its user waits after a full turn.
  [[nodiscard]] bool holds_back(const Connection& connection) const;
  /// The connections keep their calls.
  Batch take(model::Instant now);
  /// For when the batch has been staged under `mark`, and its decided calls have left their connections.
  void end(const Batch& batch, store::Mark mark, model::Instant began);
  void note_durable(store::Mark mark, model::Instant now);

  /// When take() next has something to give, as far as that does not depend on a sync.
  [[nodiscard]] model::Instant deadline() const;
  void clear();

 private:
  struct Line {
    std::vector<model::ConnectionId> connections;
    /// A cluster fetches rows for all the writes that a batch is given, decided or not. So a turn is given about as
    /// many as the last one got through.
    std::size_t most_writes = 16;
    bool was_full = false;
    bool is_admin = false;
    bool is_out = false;  ///< it is in one of the queues below, or in a batch
  };
  using Entry = std::pair<const std::string, Line>;
  struct FullTurn {
    Entry* entry = nullptr;
    store::Mark mark = 0;
    model::Instant began;
    double share = 0;  ///< of its batch's weight
  };

  // These three are for when each line in `ready_` has been pruned.
  const Connection& first_connection(const Entry& entry);
  /// Whether many users have many writes waiting.
  bool has_crowd();
  /// A hash of its chat puts each write in one of a few slices, which take turns. This moves to the front the users
  /// whose next write is in the next slice that has any, and gives their number.
  std::size_t put_one_slice_first();
  void add_writes(Line& line, Batch& batch);
  /// Drops the connections that have no write to make, and says whether any is left.
  bool prune(Line& line);
  void note_writer(const std::string& user, model::Instant now);

  Connections& connections_;
  std::uint64_t weight_per_turn_;
  bool shared_;
  std::unordered_map<std::string, Line> lines_;
  std::size_t forget_at_size_ = 0;
  std::deque<Entry*> ready_;
  std::deque<FullTurn> unsynced_;
  std::multimap<model::Instant, Entry*> resting_;
  std::size_t last_slice_ = 0;
  std::string last_writer_;
  model::Instant contended_until_;
};

}  // namespace bida::engine
