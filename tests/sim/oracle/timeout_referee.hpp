#pragma once

#include "oracle/commit.hpp"
#include "oracle/committed.hpp"
#include "oracle/oracle.hpp"

namespace bida::sim {

/// Judges when one engine marks streamed replies as interrupted. All times are by the nodes' wall clocks.
///
/// A piece is answered before the store hears of it, so a crash or a failure can lose it. It is therefore taken to have
/// ended a silence only once its engine has been idle after it.
class TimeoutReferee {
 public:
  TimeoutReferee(World& world, Oracle& oracle) : world_(world), oracle_(oracle) {}

  /// Before each step of the engine.
  void on_step(std::uint64_t unix_ms);
  /// A piece has been answered with `ok`. `message` is its place in Reference::messages, in the present era.
  void on_piece(std::size_t message) { heard_.push_back({oracle_.era(), message}); }
  /// The engine has learnt of a failure of the store.
  void on_failure();
  /// The engine has no task under way and nothing due, and its store works.
  void on_idle();
  /// These two go ahead of the commit's writes, and behind them.
  void follow_interruptions(Commit& commit, const Committed& changes, std::uint64_t at);
  void follow_notes(const Committed& changes);

 private:
  struct Heard {
    std::size_t era = 0;
    std::size_t message = 0;  ///< in Reference::messages
  };

  /// Gives its place in Reference::messages.
  [[nodiscard]] std::size_t place_of(const chat::Message& stored) const;
  void check_none_is_overdue() const;

  World& world_;
  Oracle& oracle_;
  std::uint64_t unix_ms_ = 0;
  std::optional<std::uint64_t> working_since_;  ///< the first idle time after the start, or after the latest failure
  // These two are since the engine was last idle.
  std::vector<Heard> heard_;
  std::uint64_t lowest_unix_ms_ = UINT64_MAX;
};

}  // namespace bida::sim
