#include "cli/chat/transcript.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "cli/chat/wording.hpp"
#include "client/core/message_json.hpp"

namespace bida::cli {
namespace {

bool is_stored(const Message& message) {
  return message.seq != 0;
}

std::optional<Message> held_message(const Client& client, const std::string& chat, std::uint64_t seq) {
  for (const Message& held : client.messages(chat, {.before = seq + 1, .limit = 1}).value()) {
    if (held.seq == seq) return held;
  }
  return std::nullopt;
}

}  // namespace

bool is_muted(const Client& client, const std::string& chat) {
  const std::optional<Chat> entry = client.find_chat(chat).value();
  return entry && entry->muted;
}

void Transcript::start_over(std::string chat) {
  chat_ = std::move(chat);
  oldest_shown_ = newest_shown_ = 0;
}

void Transcript::show_chats(std::size_t count) {
  std::vector<Chat> chats = client_.chats(count + 1).value();
  const bool more = chats.size() > count;
  if (more) chats.pop_back();
  for (const Chat& chat : chats) console_.print(Tone::plain, chat_row(chat));
  if (chats.empty()) console_.print(Tone::note, "* no chats yet: /open USER starts one");
  if (more) console_.print(Tone::note, "* there are more: /chats COUNT lists them");
}

void Transcript::show_view(std::size_t count) {
  std::vector<Message> messages = client_.messages(chat_, {.limit = count}).value();
  const auto stored = static_cast<std::size_t>(std::count_if(messages.begin(), messages.end(), is_stored));
  if (stored < count && stored > 0 && messages.front().seq > 1 &&
      client_.connection().phase == Connection::Phase::online && client_.load_older(chat_, count - stored, patience_)) {
    messages = client_.messages(chat_, {.limit = count}).value();
  }

  const std::optional<Chat> chat = client_.find_chat(chat_).value();
  std::string header = chat ? chat_title(*chat) : chat_;
  if (chat && !chat->owner.empty()) header += " · owner " + chat->owner;
  std::vector<std::string> names;
  for (const Member& member : client_.members(chat_).value()) names.push_back(member.user);
  std::sort(names.begin(), names.end());
  if (chat_.starts_with("group:") && !names.empty())
    header += " · members " + name_list(names, chat ? chat->member_count : 0);
  console_.print(Tone::note, "== " + header + " ==");
  if (messages.empty()) {
    console_.print(Tone::note,
                   chat || chat_.starts_with("user:") ? "* no messages yet" : "* you are not in this group");
  }
  print_with_states(messages);
  std::erase_if(messages, std::not_fn(is_stored));
  if (messages.empty()) return;
  oldest_shown_ = messages.front().seq;
  newest_shown_ = messages.back().seq;
  mark_shown_read();
}

void Transcript::show_older(std::size_t count) {
  const Range range{.before = oldest_shown_, .limit = count};
  std::vector<Message> older;
  if (oldest_shown_ > 1) older = client_.messages(chat_, range).value();
  if (oldest_shown_ > older.size() + 1 && older.size() < count) {
    const bool online = client_.connection().phase == Connection::Phase::online;
    if (online) load_back_to(oldest_shown_ - std::min<std::uint64_t>(count, oldest_shown_ - 1));
    if (!online) console_.warn("offline, so only what this device holds is shown");
    older = client_.messages(chat_, range).value();
  }
  console_.print(Tone::note, older.empty() ? "* no older messages" : fmt::format("== before #{} ==", oldest_shown_));
  print_with_states(older);
  if (!older.empty()) oldest_shown_ = older.front().seq;
}

// Pruning may have dropped messages that are still on the screen, so the one wanted can be several pages away.
void Transcript::load_back_to(std::uint64_t seq) {
  while (true) {
    const std::vector<Message> held = client_.messages(chat_, {.after = 0, .limit = 1}).value();
    const std::uint64_t oldest_held = held.empty() || !is_stored(held.front()) ? newest_shown_ + 1 : held.front().seq;
    if (oldest_held <= seq || !client_.load_older(chat_, oldest_held - seq, patience_).value()) return;
  }
}

// An own message has its seq before the events of earlier ones arrive, so a hole is crossed only up to a seq whose
// event has come.
void Transcript::show_new(std::uint64_t known_through) {
  const std::uint64_t shown_before = newest_shown_;
  for (bool more = true; more;) {
    more = false;
    for (const Message& message : client_.messages(chat_, {.after = newest_shown_}).value()) {
      if (message.seq <= newest_shown_) continue;
      const bool is_next = message.seq == newest_shown_ + 1 || message.seq <= known_through;
      if (!is_next && (newest_shown_ != 0 || !may_come_first(message))) break;
      print(message);
      newest_shown_ = message.seq;
      if (oldest_shown_ == 0) oldest_shown_ = message.seq;
      more = true;
    }
  }
  if (newest_shown_ != shown_before) mark_shown_read();
}

// An own message may be ahead of others' events, unless this user is outside the group and gets none.
bool Transcript::may_come_first(const Message& message) const {
  if (!message.mine) return true;
  const std::optional<Chat> chat = client_.find_chat(chat_).value();
  if (!chat) return chat_.starts_with("group:");
  const std::vector<Message> oldest = client_.messages(chat_, {.after = 0, .limit = 1}).value();
  return message.seq <= chat->last_seq && !oldest.empty() && oldest.front().seq == message.seq;
}

void Transcript::show_elsewhere(const std::string& chat, std::uint64_t seq) {
  if (is_muted(client_, chat)) return;
  const std::optional<Message> message = held_message(client_, chat, seq);
  if (message && !message->mine) print(*message, "[" + chat + "] ");
}

std::optional<Message> Transcript::find_message(const std::string& chat, std::uint64_t seq) const {
  if (std::optional<Message> held = held_message(client_, chat, seq)) return held;
  if (client_.connection().phase != Connection::Phase::online) return std::nullopt;
  protocol::ObjectWriter query("history");
  query.string("chat", chat).integer("before", seq + 1).integer("limit", 1);
  const protocol::Json answer = protocol::Json::parse(client_.query(query.take(), patience_).value()).value();
  for (const protocol::Json& entry : answer["messages"].items()) {
    if (entry["seq"].integer() == seq) return client::read_message(entry, chat, client_.user());
  }
  return std::nullopt;
}

void Transcript::show_conflict(const Failure& failure) {
  if (failure.error.code != "conflict") return;
  if (const std::optional<Message> held = held_message(client_, failure.chat, failure.seq)) print(*held, "  now: ");
  const Content& own = failure.content;
  console_.print(Tone::own, fmt::format("  your edit of #{}: {}", failure.seq, own.text.empty() ? own.data : own.text));
}

void Transcript::print(const Message& message, const std::string& prefix, const std::string& suffix) {
  std::vector<std::string> rows = message_rows(message);
  rows.front().insert(0, prefix);
  rows.back() += suffix;
  for (const std::string& row : rows) console_.print(message.mine ? Tone::own : Tone::plain, row);
}

void Transcript::print_with_states(const std::vector<Message>& messages) {
  const std::vector<Member> members = client_.members(chat_).value();
  const std::uint64_t member_count = client_.find_chat(chat_).value().value_or(Chat{}).member_count;
  for (const Message& message : messages) {
    print(message, "", message.mine && !message.recalled ? " ~ " + delivery_state(message, members, member_count) : "");
  }
}

void Transcript::mark_shown_read() {
  const std::optional<Chat> chat = client_.find_chat(chat_).value();
  if (chat && chat->unread > 0 && chat->read_seq < newest_shown_) client_.mark_read(chat_, newest_shown_).value();
}

}  // namespace bida::cli
