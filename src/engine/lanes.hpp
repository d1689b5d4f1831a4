#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/options.hpp"
#include "engine/readings.hpp"

namespace bida::engine {

/// The readings that wait for a thread. Each kind of work has a lane with threads of its own, so a crowd that is
/// catching up holds back no query, nor does a search, and none of them holds back a live push. Where a reading can be
/// large, each user has one under way at a time. In a cluster, whose nodes all lean on one database, a slow query or
/// round of presence is also followed by a rest.
class Lanes {
 public:
  enum class Lane : std::uint8_t { quick, query, search, catch_up, presence };
  /// Readings for one thread to run together.
  struct Group {
    Lane lane = Lane::quick;
    std::vector<Reading> readings;
    std::size_t event_bytes = 0;  ///< inboxes past this many are put off
  };

  /// `shared` says that the store is across a network, where many readings together cost little more than one.
  Lanes(const Options& options, bool shared);

  /// The most groups that are under way at once.
  [[nodiscard]] std::size_t threads() const;
  /// Whether no reading of the lane waits or is under way.
  [[nodiscard]] bool is_idle(Lane lane) const { return of(lane).readings == 0; }

  /// The reading waits until `mark` is durable.
  void add(Lane lane, Reading reading, store::Mark mark);
  void note_durable(store::Mark mark);
  /// Lets the next group that catches up read that many more events, or writers would outrun their readers.
  void note_fresh_events(std::size_t count) { fresh_events_ += count; }
  /// Whether a lane has both a reading that may start and a free thread.
  [[nodiscard]] bool has_group() const { return std::ranges::any_of(lanes_, &State::has_group); }
  std::optional<Group> take();
  /// For each group that was taken. It takes back the readings that were put off, and leaves the others.
  void end(Group& group, model::Instant now, model::Duration took);
  /// When the next rest is over.
  [[nodiscard]] model::Instant deadline() const;
  void handle_time(model::Instant now);
  /// Forgets the groups under way too.
  void clear();

 private:
  struct State {
    std::size_t threads = 1;
    std::size_t readings_per_group = 1;
    bool one_per_user = false;

    std::size_t readings = 0;
    std::size_t groups_under_way = 0;
    std::deque<Reading> ready;
    /// Has each user with a reading that is ready or under way, and their further ones.
    std::unordered_map<std::string, std::list<Reading>> behind;

    [[nodiscard]] bool has_group() const { return !ready.empty() && groups_under_way < threads; }
  };

  State& of(Lane lane) { return lanes_.at(static_cast<std::size_t>(lane)); }
  [[nodiscard]] const State& of(Lane lane) const { return lanes_.at(static_cast<std::size_t>(lane)); }
  void line_up(Lane lane, Reading reading);
  /// The user's next reading may go.
  static void pass_turn(State& state, const std::string& user, bool was_slow);

  std::array<State, static_cast<std::size_t>(Lane::presence) + 1> lanes_;
  std::size_t least_catch_up_bytes_;
  bool shared_;
  std::multimap<model::Instant, std::string> resting_users_;  ///< of the lane of queries
  model::Instant presence_rests_until_ = model::never;
  store::Mark durable_ = 0;
  std::size_t fresh_events_ = 0;
  std::multimap<store::Mark, std::pair<Lane, Reading>> too_early_;
};

}  // namespace bida::engine
