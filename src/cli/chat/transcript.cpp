#include "cli/chat/transcript.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "cli/chat/mentions.hpp"
#include "cli/search_pages.hpp"
#include "cli/text.hpp"
#include "client/core/message_json.hpp"

namespace bida::cli {
namespace {

constexpr std::size_t most_streams_shown = 2;
constexpr std::size_t rows_per_stream = 6;
constexpr std::size_t most_prints_remembered = 20'000;
/// How many unread messages are searched for streams that began above the view.
constexpr std::size_t most_unread_searched = 1000;
constexpr std::chrono::seconds entry_wait{2};
/// The search for a chat's mentions stops after this many pages.
constexpr std::size_t mention_pages = 4;
constexpr std::size_t mention_page_messages = 200;

bool is_stored(const Message& message) {
  return message.seq != 0;
}

std::optional<std::size_t> interruption_of(const Message& message) {
  return message.interrupted ? std::optional(std::hash<std::string>()(message.text)) : std::nullopt;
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
  if (chat != chat_) entry_.reset();
  entry_is_outdated_ = true;
  chat_ = std::move(chat);
  oldest_shown_ = newest_shown_ = read_through_ = 0;
  names_.forget_introductions();
  std::erase_if(streaming_, [this](const Place& place) { return place.first == chat_; });
}

std::optional<Chat> Transcript::entry() {
  std::optional<Chat> listed = client_.find_chat(chat_).value();
  if (!chat_.starts_with("group:")) return listed;
  if (listed) {
    // This serves if the group is cleared while the server is away. Its pins are hidden then.
    entry_ = listed;
    entry_->pins.clear();
    entry_is_outdated_ = true;
    return listed;
  }
  if (client_.connection().phase != Connection::Phase::online) {
    entry_is_outdated_ = true;
  } else if (std::exchange(entry_is_outdated_, false)) {
    load_entry();
  }
  return entry_;
}

bool Transcript::outdate_entry() {
  entry_is_outdated_ = true;
  return chat_.starts_with("group:") && !client_.find_chat(chat_).value();
}

void Transcript::load_entry() {
  const std::string query = protocol::ObjectWriter("chats").string("chat", chat_).boolean("unlisted", true).take();
  const Result<std::string> text = client_.query(query, {.timeout = entry_wait, .stop = patience_.stop});
  if (!text) return;
  const protocol::Json answer = protocol::Json::parse(*text).value();
  entry_.reset();
  for (const protocol::Json& found : answer["chats"].items()) {
    entry_ = Chat{.chat = chat_,
                  .muted = found["muted"].boolean(),
                  .name = client::text_of(found["name"]),
                  .owner = client::text_of(found["owner"]),
                  .member_count = client::number_of(found["memberCount"]),
                  .moderators = client::texts_of(found["moderators"]),
                  .writers = client::read_writers(found["writers"])};
  }
}

void Transcript::show_chats(std::size_t count) {
  std::vector<Chat> chats = client_.chats(count + 1).value();
  const bool more = chats.size() > count;
  if (more) chats.pop_back();
  constexpr std::string_view direct_prefix = "user:";
  std::vector<std::string> users;
  for (const Chat& chat : chats) {
    if (chat.chat.starts_with(direct_prefix)) users.push_back(chat.chat.substr(direct_prefix.size()));
    if (chat.last) users.push_back(chat.last->from);
  }
  names_.load(users);
  for (const Chat& chat : chats) console_.print(Tone::plain, chat_row(chat, names_));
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

  names_.forget_introductions();
  console_.print(Tone::note, "== " + header() + " ==");
  if (messages.empty()) {
    // A group that was cleared is not listed, and has members all the same.
    const bool is_in = chat_.starts_with("user:") || entry() || !client_.members(chat_).value().empty();
    console_.print(Tone::note, is_in ? "* no messages yet" : "* you are not in this group");
  }
  print_with_states(messages);
  std::erase_if(messages, std::not_fn(is_stored));
  if (messages.empty()) return;
  oldest_shown_ = messages.front().seq;
  newest_shown_ = messages.back().seq;
  read_through_ = 0;
  note_unread_streams();
  mark_shown_read();
}

void Transcript::note_unread_streams() {
  const std::uint64_t read_seq = client_.find_chat(chat_).value().value_or(Chat{}).read_seq;
  const Range above_view{.before = oldest_shown_, .after = read_seq, .limit = most_unread_searched};
  for (const Message& message : client_.messages(chat_, above_view).value()) {
    if (message.streaming) streaming_.emplace(chat_, message.seq);
  }
}

std::string Transcript::header() {
  const Chat chat = entry().value_or(Chat{.chat = chat_});
  std::vector<std::string> users;
  for (const Member& member : client_.members(chat_).value()) users.push_back(member.user);
  const std::string members =
      chat_.starts_with("group:") && !users.empty() ? names_.list(users, chat.member_count) : "";
  std::string text = chat_title(chat, names_);
  if (!chat.owner.empty()) text += " · owner " + names_.with_id(chat.owner);
  if (!chat.moderators.empty()) text += " · moderators " + names_.list(chat.moderators);
  if (!members.empty()) text += " · members " + members;
  if (!chat.pins.empty()) text += fmt::format(" · {} pinned", chat.pins.size());
  return text;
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
  show_ended_streams();
  for (bool more = true; more;) {
    more = false;
    const std::vector<Message> messages = client_.messages(chat_, {.after = newest_shown_}).value();
    load_authors(messages);
    for (const Message& message : messages) {
      if (message.seq <= newest_shown_) continue;
      const bool is_next = message.seq == newest_shown_ + 1 || message.seq <= known_through;
      if (!is_next && (newest_shown_ != 0 || !may_come_first(message))) break;
      print_when_ended(message);
      newest_shown_ = message.seq;
      if (oldest_shown_ == 0) oldest_shown_ = message.seq;
      more = true;
    }
  }
  mark_shown_read();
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
  const std::optional<Message> message = held_message(client_, chat, seq);
  if (!message || !is_shown_elsewhere(*message)) return;
  names_.load({message->from});
  print_when_ended(*message);
}

bool Transcript::is_shown_elsewhere(const Message& message) const {
  return !message.mine && (!is_muted(client_, message.chat) || gets_through_mute(message));
}

bool Transcript::gets_through_mute(const Message& message) const {
  return mentions_user(message, client_.user()) && std::ranges::count(client_.blocks().value(), message.from) == 0;
}

void Transcript::print_when_ended(const Message& message) {
  if (message.streaming) {
    streaming_.emplace(message.chat, message.seq);
  } else {
    print(message, prefix_of(message.chat));
  }
}

void Transcript::show_ended_streams() {
  for (const Place& place : std::exchange(streaming_, {})) {
    const std::optional<Message> message = held_message(client_, place.first, place.second);
    if (message && !message->recalled) print_when_ended(*message);
    // The open chat may be in the middle of being loaded again.
    if (!message && place.first == chat_) streaming_.insert(place);
  }
}

void Transcript::show_closed_stream(const std::string& chat, std::uint64_t seq) {
  const auto printed = printed_.find({chat, seq});
  if (printed != printed_.end() && !printed->second) return;
  const Result<std::optional<Message>> found = look_up(chat, seq);
  if (!found || !*found) return;
  const Message& message = **found;
  if (message.recalled || (chat != chat_ && !is_shown_elsewhere(message))) return;
  if (printed != printed_.end() && printed->second == interruption_of(message)) return;
  print(message, prefix_of(chat));
  if (chat == chat_) mark_shown_read();
}

std::vector<std::string> Transcript::stream_rows() const {
  std::vector<std::string> rows;
  std::size_t shown = 0;
  for (const auto& [chat, seq] : streaming_) {
    const std::optional<Message> message = chat == chat_ ? held_message(client_, chat, seq) : std::nullopt;
    if (!message || !message->streaming) continue;
    rows.push_back(fmt::format("#{} {} is writing…", seq, names_.label(message->from)));
    if (!message->text.empty())
      std::ranges::copy(console_.last_rows(message->text, rows_per_stream), std::back_inserter(rows));
    if (++shown == most_streams_shown) break;
  }
  return rows;
}

void Transcript::show_pins() {
  const std::vector<std::uint64_t> pins = client_.find_chat(chat_).value().value_or(Chat{}).pins;
  console_.print(Tone::note, pins.empty() ? "* nothing is pinned" : "== pinned ==");
  for (const std::uint64_t seq : pins) {
    if (const std::optional<Message> message = find_message(chat_, seq)) {
      print(*message);
    } else {
      console_.print(Tone::note, fmt::format("* #{} is not on this device", seq));
    }
  }
}

void Transcript::show_mentions() {
  bool any = false;
  for (const Chat& chat : client_.chats(SIZE_MAX).value()) {
    if (chat.mentions == 0) continue;
    any = true;
    const std::vector<Message> messages = unread_mentions(chat);
    load_authors(messages);
    for (const Message& message : messages) print(message, chat_mark(chat.chat));
    if (messages.size() >= chat.mentions) continue;
    const std::string rest = counted(chat.mentions - messages.size(), "mention");
    console_.print(Tone::note, fmt::format("[{}] * {} not shown here: /open the chat", shown_id(chat.chat), rest));
  }
  if (!any) console_.print(Tone::note, "* no unread mentions");
}

std::vector<Message> Transcript::unread_mentions(const Chat& chat) const {
  MessageWindow window = client_.window(chat.chat, chat.first_mention).value();
  const bool online = client_.connection().phase == Connection::Phase::online;
  if (online) window.wait_until_loaded(patience_).value();
  for (std::size_t page = 0;; ++page) {
    WindowContents found = window.contents().value();
    std::erase_if(found.messages, [&](const Message& message) {
      return message.seq < chat.first_mention || !mentions_user(message, client_.user());
    });
    if (!online || !found.has_newer || found.messages.size() >= chat.mentions || page == mention_pages)
      return found.messages;
    window.load_newer(mention_page_messages, patience_).value();
  }
}

void Transcript::show_search(const SearchQuery& query) {
  const auto ask = [this](const SearchQuery& page) { return client_.search(page, patience_).value(); };
  const auto show = [this](const std::vector<Message>& results) {
    load_authors(results);
    for (const Message& message : results) print(message, chat_mark(message.chat));
  };
  if (query.page.empty()) rest_of_search_.reset();
  const SearchSummary summary = follow_search(query, usual_index_wait, ask, show);
  rest_of_search_.reset();
  if (!summary.next.empty()) {
    rest_of_search_ = query;
    rest_of_search_->page = summary.next;
    console_.print(Tone::note, "* there may be older matches: /search alone goes on");
  }
  if (summary.found == 0) console_.print(Tone::note, query.page.empty() ? "* no matches" : "* no more matches");
  for (const std::string& warning : summary.warnings) console_.warn(warning);
}

void Transcript::load_authors(const std::vector<Message>& messages) {
  std::vector<std::string> authors;
  authors.reserve(messages.size());
  for (const Message& message : messages) authors.push_back(message.from);
  names_.load(authors);
}

std::optional<Message> Transcript::find_message(const std::string& chat, std::uint64_t seq) const {
  return look_up(chat, seq).value();
}

Result<std::optional<Message>> Transcript::look_up(const std::string& chat, std::uint64_t seq) const {
  const std::optional<Message> held = held_message(client_, chat, seq);
  if (held || client_.connection().phase != Connection::Phase::online) return held;
  protocol::ObjectWriter query("history");
  query.string("chat", chat).integer("before", seq + 1).integer("limit", 1);
  const Result<std::string> text = client_.query(query.take(), patience_);
  if (!text) return text.error();
  const protocol::Json answer = protocol::Json::parse(*text).value();
  for (const protocol::Json& found : answer["messages"].items()) {
    if (found["seq"].integer() == seq) return std::optional(client::read_message(found, chat, client_.user()));
  }
  return std::optional<Message>();
}

void Transcript::show_conflict(const Failure& failure) {
  if (failure.error.code != "conflict") return;
  if (const std::optional<Message> held = held_message(client_, failure.chat, failure.seq)) print(*held, "  now: ");
  const Content& own = failure.content;
  console_.print(Tone::own, fmt::format("  your edit of #{}: {}", failure.seq, own.text.empty() ? own.data : own.text));
}

void Transcript::print(const Message& message, const std::string& prefix, const std::string& suffix) {
  const bool is_mention = mentions_user(message, client_.user());
  std::vector<std::string> rows = message_rows(message, is_mention, names_);
  rows.front().insert(0, prefix);
  rows[rows.size() - 1 - message.files.size()] += suffix;  // It follows the text, and not the last file's name.
  const Tone others_tone = is_mention ? Tone::mention : Tone::plain;
  console_.print_all(message.mine ? Tone::own : others_tone, rows);

  if (!is_stored(message)) return;
  const Place place{message.chat, message.seq};
  streaming_.erase(place);
  if (message.streaming) {
    streaming_.insert(place);
    return;
  }
  if (printed_.insert_or_assign(place, interruption_of(message)).second) printed_order_.push_back(place);
  if (printed_order_.size() <= most_prints_remembered) return;
  printed_.erase(printed_order_.front());
  printed_order_.pop_front();
}

void Transcript::print_with_states(const std::vector<Message>& messages) {
  const std::vector<Member> members = client_.members(chat_).value();
  const std::uint64_t member_count = client_.find_chat(chat_).value().value_or(Chat{}).member_count;
  load_authors(messages);
  for (const Message& message : messages) {
    print(message, "",
          message.mine && !message.recalled ? " ~ " + delivery_state(message, members, member_count, names_) : "");
  }
}

void Transcript::mark_shown_read() {
  std::uint64_t through = newest_shown_;
  for (const auto& [chat, seq] : streaming_) {
    // One that is no longer held has been cleared, or is too far back to be waited for.
    if (chat == chat_ && seq <= through && held_message(client_, chat, seq)) through = seq - 1;
  }
  if (through <= read_through_) return;
  read_through_ = through;
  const std::optional<Chat> chat = client_.find_chat(chat_).value();
  if (chat && chat->unread > 0 && chat->read_seq < through) client_.mark_read(chat_, through).value();
}

}  // namespace bida::cli
