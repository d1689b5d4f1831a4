#pragma once

#include <optional>
#include <string>
#include <vector>

#include "chat/receipts/receipts.hpp"
#include "engine/gathered_acks.hpp"
#include "jobs/caution.hpp"
#include "store/store.hpp"

namespace bida::engine {

/// Turns users' acknowledgements into `delivered` receipts. Unlike a job, it shares the commits of the requests, since
/// on a busy server some are due with nearly every batch. For each commit:
///
///     choose(); find(); settle(), perhaps more than once; note_commit(), or else forget_chosen()
class Receipts {
 public:
  /// `shared` says that other engines use the store too. A commit then costs far more, so receipts go in fewer of them.
  Receipts(const chat::Policy& policy, bool shared);

  void note_ack(const std::string& user, std::uint64_t pos, model::Instant now) { acks_.add(user, pos, now); }
  /// From now on, acknowledgements are due at once.
  void hurry() { hurried_ = true; }
  [[nodiscard]] bool empty() const { return acks_.empty(); }
  [[nodiscard]] model::Instant deadline() const;
  /// After the store failed. The devices' next `hello` brings their acknowledgements again.
  void forget();

  /// Picks the acknowledgements that the next commit settles, if any are due.
  void choose(model::Now now);
  [[nodiscard]] bool has_chosen() const { return !chosen_.empty(); }
  /// Reads what they cover, and leaves those past a bound for a later commit.
  void find(store::Store& store);
  void settle(chat::State& state);
  void note_commit(store::Mark mark);
  void note_durable(store::Mark mark) { durable_ = mark; }
  void forget_chosen() { chosen_.clear(); }
  /// The chosen ones have met damage in a commit of their own. Sees to it that later commits get past that.
  void narrow();

 private:
  struct Chosen {
    std::string user;
    std::uint64_t pos = 0;
    std::optional<chat::AckedRange> range;
  };

  const chat::Policy& policy_;
  bool shared_;
  GatheredAcks acks_;
  bool hurried_ = false;
  // find() sees only what is durable, so it cannot go on with a long acknowledgement before the last part is.
  store::Mark awaited_ = 0;
  store::Mark durable_ = 0;
  std::vector<Chosen> chosen_;  ///< the first of acks_
  bool last_has_more_ = false;  ///< the last of the chosen covers more events than one commit settles
  jobs::Caution caution_;
};

}  // namespace bida::engine
