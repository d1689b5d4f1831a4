#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/changes.hpp"
#include "model/source.hpp"

namespace bida::chat {

/// One chat within a State. Its private part belongs to that State.
class ChatState {
 public:
  model::ChatKey key;
  std::optional<model::Chat> record;  ///< nothing if there is no such chat

 private:
  friend class State;
  struct MemberSlot {
    std::optional<model::Member> now;
    std::optional<model::Member> stored;
  };

  std::optional<model::Chat> stored_;
  std::map<std::string, MemberSlot, std::less<>> members_;
  bool all_members_loaded_ = false;
  std::vector<model::Message> added_messages_;
  std::map<std::uint64_t, model::Message> changed_messages_;
};

/// The world as one batch sees it: what the store holds, loaded when first touched, under the changes of the decisions
/// so far. Rules change the records in place, and take_changes() finds the difference. References stay valid for the
/// State's life.
class State {
 public:
  State(model::Source& source, std::uint64_t now_ms) : source_(source), now_ms_(now_ms) {}

  /// The `at` of all that this batch commits.
  [[nodiscard]] std::uint64_t now_ms() const { return now_ms_; }
  /// What is committed, without this batch's changes.
  model::Source& committed() { return source_; }

  model::User& user(const std::string& id) { return user_slot(id).now; }
  /// Appends a copy of `event` to the user's inbox, as being about `chat` if that is not empty. Gives its `pos`.
  std::uint64_t append_event(const std::string& user, const model::Event& event, std::string_view chat = {});

  ChatState& chat(const model::ChatKey& key);
  model::GroupProfile profile(const ChatState& chat);
  void set_profile(const ChatState& chat, model::GroupProfile profile);

  model::Member* member(ChatState& chat, const std::string& user);
  /// In the order of their ids.
  std::vector<model::Member*> members(ChatState& chat);
  model::Member& add_member(ChatState& chat, model::Member member);
  void remove_member(ChatState& chat, const std::string& user);

  /// The messages from `first_seq` to `last_seq`, which is at most the chat's last.
  std::vector<model::Message> messages(const ChatState& chat, std::uint64_t first_seq, std::uint64_t last_seq);
  static void add_message(ChatState& chat, model::Message&& message);
  static void change_message(ChatState& chat, model::Message message);
  /// Drops committed messages for good: those above `after_seq`, up to `last_seq`.
  void drop_messages(const ChatState& chat, std::uint64_t after_seq, std::uint64_t last_seq);
  model::BodyId add_body(std::string fields);
  void erase_body(model::BodyId id, std::string remaining_fields);

  std::optional<model::Verdict> verdict(const std::string& user, const std::string& id);
  void add_verdict(const std::string& user, const std::string& id, model::Verdict verdict);

  bool blocks(const std::string& blocker, const std::string& user);
  void set_block(const std::string& blocker, const std::string& user, bool on);
  void set_link(const std::string& user, const model::ChatKey& chat, bool on);
  void set_deletion(const std::string& user, std::optional<model::Deletion> deletion);
  void add_hook(model::Hook hook);

  /// Notes that who may see this user's presence, or whose presence they may see, may have changed.
  void note_relations_changed(const std::string& user) { relations_changed_.insert(user); }
  [[nodiscard]] const std::set<std::string>& relations_changed() const { return relations_changed_; }

  [[nodiscard]] std::uint64_t events_added() const { return events_added_; }
  /// About how much the batch has added to the store so far.
  [[nodiscard]] std::uint64_t stored_bytes() const { return stored_bytes_; }
  [[nodiscard]] std::uint64_t message_bytes_read() const { return message_bytes_read_; }
  /// A rough measure of the memory and time that the batch has taken so far, in bytes.
  [[nodiscard]] std::uint64_t weight() const { return weight_; }

  /// Ends the State's use.
  model::Changes take_changes();

 private:
  struct UserSlot {
    model::User now;
    model::User stored;
    std::vector<model::Event> events;
    // Places in changes_.verdicts.
    std::vector<std::size_t> ascending_verdicts;
    std::map<std::string, std::size_t> other_verdicts;
  };

  UserSlot& user_slot(const std::string& id);
  ChatState::MemberSlot& member_slot(ChatState& chat, const std::string& user);
  void take_changes_of(ChatState& chat);

  model::Source& source_;
  std::uint64_t now_ms_;
  std::unordered_map<std::string, UserSlot> users_;
  std::unordered_map<model::ChatKey, ChatState> chats_;
  /// The last two looked up. A direct message comes back to its two users again and again.
  std::array<std::pair<const std::string, UserSlot>*, 2> recent_users_{};
  ChatState* recent_chat_ = nullptr;
  model::Changes changes_;
  std::map<model::Changes::Pair, bool> stored_blocks_;
  std::set<std::string> relations_changed_;
  std::uint64_t events_added_ = 0;
  std::uint64_t stored_bytes_ = 0;
  std::uint64_t message_bytes_read_ = 0;
  std::uint64_t weight_ = 0;
};

}  // namespace bida::chat
