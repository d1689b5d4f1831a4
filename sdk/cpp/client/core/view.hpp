// The local copy of the user's chats. Events and the answers to queries are steps of one log: an answer is applied
// when the cursor stands at its `head`. So the copy is always the server's state at the cursor, or a part of it, and
// the messages held of a chat are always an unbroken run up to its last.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "client/core/ledger.hpp"
#include "client/core/message_json.hpp"
#include "client/core/time.hpp"

namespace bida::client {

/// What an event left for the loader to fetch: the chat's entry alone, its members, or all of it.
enum class Outdated { nothing, entry, members, chat };

// Writing, inside a transaction of the ledger (view_events.cpp, view_loads.cpp, view_profiles.cpp).

Outdated apply_event(Ledger& ledger, const Json& event);
/// Queues an event for the message handler if it ends a stream. It has been applied.
void queue_if_stream_end(Ledger& ledger, const Json& event);
/// Returns the chats whose messages and members it has dropped.
std::vector<std::string> apply_chats(Ledger& ledger, const Json& answer);
/// `before` is the bound that was asked for, or 0. Returns false if the page no longer joins what is held.
bool apply_history(Ledger& ledger, const std::string& chat, std::uint64_t before, const Json& answer);
/// For a page from anywhere in a listed chat: saves it if it joins the messages held, and otherwise does nothing.
void apply_history_if_it_joins(Ledger& ledger, const std::string& chat, bool reaches_end, const Json& answer);
void apply_members(Ledger& ledger, const std::string& chat, const Json& answer);
void apply_blocks(Ledger& ledger, const Json& answer);
/// Ends the doubt about the queued messages that a `history` answer covers, and blanks those that were erased. The
/// query asked for the messages from `first_seq` on. The answer may be a refusal.
void apply_verification(Ledger& ledger, const std::string& chat, std::uint64_t first_seq, const Json& answer);
/// Saves a message and counts it in `chat`, which the caller saves.
void hold_message(Ledger& ledger, ChatRecord& chat, const Message& message);
/// Erases the held messages up to `seq`, and takes them off the count in `chat`, which the caller saves.
void drop_messages_through(Ledger& ledger, ChatRecord& chat, std::uint64_t seq);
/// The caller saves `chat`.
void set_member_count(ChatRecord& chat, std::uint64_t count);
void drop_chat(Ledger& ledger, const std::string& chat);
/// Drops what is held of a chat but for its entry in the list, which it marks as stale, saves and returns.
ChatRecord restart_chat(Ledger& ledger, ChatRecord chat);
/// Starts afresh, to be filled by a reload. The outbox and the handler's queue are no part of the view, and stay.
void drop_view(Ledger& ledger);
/// Tells the app, and marks the place in the handler's queue where messages are missing.
void announce_reset(Ledger& ledger, const std::string& reason);
/// Takes a `profile` event or an entry of a `profiles` answer.
void save_profile(Ledger& ledger, const Json& profile);
void drop_profile(Ledger& ledger, const std::string& user);

// Reading (view_reads.cpp, view_clears.cpp, view_profiles.cpp). These throw StoreError. What is read for the app also
// shows the sends, the clears and the profile that are still in the outbox.

/// By chat, the seq up to which the outbox hides messages.
std::map<std::string, std::uint64_t> pending_clears(const Ledger& ledger);
/// The same for one chat, or 0.
std::uint64_t pending_clear(const Ledger& ledger, const std::string& chat);
/// The chat's entry once the messages up to `seq` are hidden. Its counts are upper bounds if the rest are not held.
ChatRecord without_cleared(const Ledger& ledger, ChatRecord chat, std::uint64_t seq);
/// Keeps the unsettled sends that have no seq yet.
void erase_cleared(std::vector<Message>& messages, std::uint64_t seq);
std::optional<Profile> read_profile(const Ledger& ledger, const std::string& user);
std::uint64_t read_unread_total(const Ledger& ledger);
/// Nothing if the chat is not in the list.
std::optional<Chat> find_listed_chat(const Ledger& ledger, const std::string& chat);

/// 0 if it is not known.
std::uint64_t member_count_of(const ChatRecord& chat);
Chat read_chat(const Ledger& ledger, const ChatRecord& record);
std::vector<Chat> read_chats(const Ledger& ledger, std::size_t limit, std::size_t offset);
std::vector<Message> read_messages(const Ledger& ledger, Now now, const std::string& chat, const Range& range);
/// Adds this device's sends that have no stored message yet, to `messages` that reach the chat's end.
void add_unsettled_sends(const Ledger& ledger, Now now, const std::string& chat, const Range& range,
                         std::vector<Message>& messages);
/// What the store has in that range, without this device's unsettled sends.
std::vector<Message> held_messages(const Ledger& ledger, std::string_view chat, const Range& range);
std::optional<Message> held_message(const Ledger& ledger, std::string_view chat, std::uint64_t seq);
/// The same, or else the copy in an open window.
std::optional<Message> known_message(const Ledger& ledger, std::string_view chat, std::uint64_t seq);
bool is_message_of(const Message& message, const OutboxEntry& send);
/// Whether the chat has come as far as the message of a confirmed send. A low `seq` alone proves nothing, since a
/// direct chat starts again at 1 when the other user has been deleted.
bool has_moved_past(const Ledger& ledger, const OutboxEntry& send);
bool is_reset(const QueuedEvent& event);
std::string reason_of_reset(const QueuedEvent& reset);
/// What a message handler is given.
Message read_queued(QueuedEvent event, std::string_view me);

}  // namespace bida::client
