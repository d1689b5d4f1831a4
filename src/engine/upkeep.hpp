#pragma once

#include <optional>
#include <string>
#include <vector>

#include "chat/deletion.hpp"
#include "engine/caution.hpp"
#include "engine/gathered_acks.hpp"
#include "engine/options.hpp"
#include "engine/sweep.hpp"
#include "model/time.hpp"
#include "store/store.hpp"

namespace bida::engine {

/// The writes that no request waits for: `delivered` receipts, the chores (deletions and retention) and purging. Each
/// goes in bounded steps. A step may be decided more than once; it counts only from note_commit().
class Upkeep {
 public:
  /// `shared` says that other engines use the store too. A commit then costs far more, so receipts go in fewer of them.
  Upkeep(const Options& options, bool shared);

  void note_ack(const std::string& user, std::uint64_t pos, model::Now now) { acks_.add(user, pos, now.steady); }
  /// A deletion may be under way.
  void note_deletion() { deleting_ = true; }
  /// From now on, acknowledgements are due at once.
  void hurry_acks() { hurried_ = true; }
  [[nodiscard]] bool has_acks() const { return !acks_.empty(); }
  /// After the store failed. The devices' next `hello` brings their acknowledgements again.
  void forget();

  [[nodiscard]] bool has_chores(model::Now now) const { return deleting_ || now.steady >= sweep_due_; }
  /// Adds a step of each to a State that has nothing else in it yet.
  void do_chores(chat::State& state, model::Now now);
  /// These two do the same for one chore.
  void delete_some(chat::State& state);
  void sweep_some(chat::State& state, model::Now now);

  /// Picks the acknowledgements that the next commit settles, if any are due.
  void choose_acks(model::Now now);
  [[nodiscard]] std::size_t chosen_acks() const { return chosen_.size(); }
  /// Finds what those touch, and sets aside the ones that would change nothing.
  void add_touches(store::Store& store, model::Touches& touches);
  void settle_acks(chat::State& state);

  void note_commit(const model::Changes& changes, model::Now now);
  /// The commit that was being prepared is not going to be made.
  void forget_step();

  // After a commit of one job alone has met damage, these see to it that its later steps get past that.
  /// Gives the user, if their deletion is going to leave something out.
  std::optional<std::string> narrow_deletion();
  void narrow_sweep(store::Store& store, model::Now now);
  void narrow_acks(std::size_t chosen);

  /// Between batches.
  void purge(store::Store& store, model::Now now);
  [[nodiscard]] model::Instant deadline() const;

 private:
  struct ChosenAck {
    std::string user;
    std::uint64_t pos = 0;
    bool set_aside = false;
    bool settled = false;
  };

  [[nodiscard]] std::uint64_t cutoff_ms(model::Now now) const;
  void end_sweep(model::Now now);
  [[nodiscard]] model::Instant acks_deadline() const;
  void finish_acks();

  const Options& options_;
  bool shared_;
  bool deleting_ = true;
  bool deletion_in_step_ = false;
  chat::DeletionCourse deletion_;
  Caution deletion_caution_{chat::DeletionCourse::messages_per_page};
  GatheredAcks acks_;
  bool hurried_ = false;
  std::vector<ChosenAck> chosen_;  ///< the first of acks_
  Caution acks_caution_;
  Sweep sweep_;
  model::Instant sweep_due_;
  model::Instant purge_due_ = model::never;
};

}  // namespace bida::engine
