#pragma once

#include <deque>
#include <functional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "bus/bus.hpp"
#include "chat/state.hpp"
#include "jobs/caution.hpp"
#include "model/time.hpp"

namespace bida::engine {

/// A user's large groups, as they were after so many changes.
struct LargeGroups {
  std::uint64_t changes = 0;  ///< chat::User::large_group_changes
  std::vector<chat::ChatKey> keys;
};

/// The members of large groups whose inboxes this engine streams. It forwards their groups' logs to them, a bounded
/// number of members in each commit: the groups take turns, and in each the members who are furthest behind go first.
/// None of this is stored, since a member's next connection forwards whatever was left.
///
/// Reaching a member costs far more than one more event for them. So news starts a **pass** over a group's members only
/// once the last pass has had its time, and a busy group's members get many events at once. For each commit:
///
///     start_passes(); pause_busy(); forward(), perhaps more than once; note_commit(), or else note_damage()
class Attachments {
 public:
  /// `bus` is null unless other engines share the store.
  Attachments(bus::Bus* bus, std::size_t members_per_commit, model::Duration pass_time_per_member)
      : bus_(bus), pass_time_per_member_(pass_time_per_member), caution_(members_per_commit) {}

  /// The name under which the bus carries news of a large group. No user can have it.
  static std::string topic_of(const chat::ChatKey& group) { return '\t' + group; }

  /// Attaches the user to these groups and to no others, unless it knows of a later change.
  void attach(const std::string& user, const LargeGroups& groups);
  void detach(const std::string& user);
  void clear();
  [[nodiscard]] std::size_t count_in(const chat::ChatKey& group) const;

  /// These say that a log may have grown. hear() is false if that is no group's topic.
  void note_news(const chat::ChatKey& group);
  bool hear(const std::string& topic);
  void note_news_of_all();

  [[nodiscard]] model::Instant deadline() const;
  void start_passes(model::Instant now);
  [[nodiscard]] bool has_work() const { return !due_.empty(); }
  /// Leaves out, until resume(), those whose turn is next and who do not wait for events. Small ranges would only pile
  /// up in their inboxes.
  void pause_busy(const std::function<bool(const std::string& user)>& waits);
  void resume(const std::string& user);
  void forward(chat::State& state);
  /// Gives the users that it has gone through. Another engine may have forwarded to them first.
  std::vector<std::string> note_commit(model::Instant now);
  void note_damage();

 private:
  /// How far the log is known to have been forwarded, and to whom.
  using Place = std::pair<std::uint64_t, std::string>;
  struct Group {
    std::unordered_map<std::string, std::uint64_t> index_by_user;
    std::set<Place> places;         ///< of those who are not paused
    std::uint64_t chat_number = 0;  ///< whose log the indexes are of; 0 while there is none
    std::uint64_t pass_index = 0;   ///< where its log ended as the last pass began
    model::Instant next_pass_at;
    bool has_news = false;     ///< it is in with_news_
    bool starts_pass = false;  ///< with its next turn
    bool is_due = false;       ///< it is in due_
  };
  struct Attached {
    LargeGroups groups;
    std::vector<chat::ChatKey> paused_in;
  };
  /// What forward() has done for one group.
  struct Turn {
    std::uint64_t chat_number = 0;
    std::uint64_t last_index = 0;
    std::size_t members = 0;  ///< the first of its places
  };

  void make_due(const chat::ChatKey& key, Group& group);
  /// For when the group has been deleted, and its id may be another's.
  void start_over(const chat::ChatKey& key, Group& group);
  void add(const chat::ChatKey& key, const std::string& user);
  void remove(const chat::ChatKey& key, const std::string& user);
  /// Gives whose it is.
  static const std::string& move_first_place(Group& group, std::uint64_t index);

  bus::Bus* bus_;
  model::Duration pass_time_per_member_;
  std::unordered_map<std::string, Attached> users_;
  std::unordered_map<chat::ChatKey, Group> groups_;
  std::set<std::pair<model::Instant, chat::ChatKey>> with_news_;  ///< by when their next pass may start
  std::deque<chat::ChatKey> due_;
  std::vector<Turn> turns_;  ///< for the first of due_
  jobs::Caution caution_;
};

}  // namespace bida::engine
