#include "cli/chat/session.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/chat/event_wording.hpp"
#include "cli/chat/wording.hpp"
#include "cli/text.hpp"

namespace bida::cli {
namespace {

constexpr std::chrono::seconds longest_wait{10};
/// A person does not wait long for a write that the server may be holding back. A script's next line may depend on it.
constexpr std::chrono::seconds interactive_flush_wait{2};
constexpr std::chrono::milliseconds sync_slice{200};
constexpr std::size_t most_watched_users = 256;
constexpr std::size_t most_unsettled_rows = 3;

}  // namespace

Session::Session(Client& client, Console& console, const Stop& stop, bool admin)
    : client_(client),
      console_(console),
      patience_{.timeout = longest_wait, .stop = stop.token()},
      admin_(admin),
      names_(client, stop.token()),
      transcript_(client, console, names_, patience_) {
  for (const Failure& failure : client_.failures().value()) reported_failures_.insert(failure.id);
}

std::optional<bool> Session::is_online(const std::string& user) const {
  const auto found = online_.find(user);
  return found == online_.end() ? std::nullopt : std::optional(found->second);
}

std::string Session::why_read_only() {
  const std::optional<Chat> chat = admin_ ? std::nullopt : transcript_.entry();
  if (!chat || may_write(*chat, client_.user())) return "";
  return fmt::format("this group is read-only for you: {}", writers_text(chat->writers));
}

bool Session::catch_up() {
  transcript_.outdate_entry();
  const auto deadline = std::chrono::steady_clock::now() + longest_wait;
  // A first try at connecting may well work. Once it has failed there is nothing to wait for.
  while (client_.connection().phase == Connection::Phase::connecting && std::chrono::steady_clock::now() < deadline) {
    if (client_.sync({.timeout = sync_slice, .stop = patience_.stop})) return true;
    if (patience_.stop.stop_requested()) return false;
  }
  if (client_.connection().phase != Connection::Phase::online) return false;
  const std::chrono::milliseconds usual_wait = console_.interactive() ? interactive_flush_wait : longest_wait;
  const std::chrono::milliseconds wait = outbox_held_ ? sync_slice : usual_wait;
  outbox_held_ = !client_.flush({.timeout = wait, .stop = patience_.stop});
  return static_cast<bool>(client_.catch_up(patience_));
}

void Session::open(const std::string& chat) {
  client_.follow(chat).value();
  if (chat != open_chat()) close();
  transcript_.start_over(chat);
  catch_up();
  transcript_.show_view(opening_messages);
}

void Session::close() {
  if (open_chat().empty()) return;
  client_.typing(open_chat(), false);
  client_.follow(open_chat(), false).value();
  typists_.clear();
  transcript_.start_over("");
}

void Session::watch(const std::vector<std::string>& users) {
  client_.watch(users).value();
  announced_ = users;
  watched_ = users;
  for (const std::string& user : users) {
    if (const std::optional<bool> online = is_online(user)) announce({user, *online});
  }
}

void Session::refresh() {
  report_failures();
  std::vector<Member> members;
  if (open_chat().empty()) {
    transcript_.show_ended_streams();
  } else {
    transcript_.show_new(0);
    members = client_.members(open_chat()).value();
  }
  update_watched(members);
  const bool offline = client_.connection().phase != Connection::Phase::online;
  console_.set_status(status_rows(members),
                      (open_chat().empty() ? client_.user() : open_chat()) + (offline ? " (offline)" : ""));
}

void Session::refuse(const std::string& problem) {
  any_refused_ = true;
  console_.warn(problem);
}

void Session::on_event(const Event& event) {
  if (event.type == "delivered" || event.type == "read") return;
  const EventSummary summary = summarize(event, client_.user(), names_);
  const bool here = event.chat == open_chat() || event.chat.empty();
  if (summary.seq != 0 && here) transcript_.show_new(summary.seq);
  if ((event.type == "message" || summary.closes_stream) && !here) {
    // A chat can be muted while it is not listed, and this device hears of that only by loading the chat.
    const bool is_new = client_.find_chat(event.chat).value().value_or(Chat{}).loading;
    if (is_new && client_.connection().phase == Connection::Phase::online) client_.catch_up(patience_);
    if (!summary.closes_stream) transcript_.show_elsewhere(event.chat, summary.seq);
  }
  if (summary.closes_stream) transcript_.show_closed_stream(event.chat, summary.seq);
  if (summary.seq == 0 && !event.chat.empty() && here && transcript_.outdate_entry()) refresh();
  if (summary.is_routine && !here) return;
  const bool is_minor = summary.seq != 0 || event.type == "updated";
  if (summary.note.empty() || (!here && is_minor && is_muted(client_, event.chat))) return;
  console_.print(Tone::note, (here ? "* " : "[" + shown_id(event.chat) + "] * ") + summary.note);
  if (summary.ends_chat && here && !client_.find_chat(open_chat()).value()) close();
}

void Session::on_reset(const std::string& reason) {
  console_.warn("this device's copy has " + reason + ", so it is being loaded again");
  transcript_.start_over(open_chat());
}

void Session::on_typing(const Typing& typing) {
  if (typing.chat != open_chat()) return;
  typists_.erase(typing.from);
  if (typing.on) typists_.insert(typing.from);
}

void Session::on_presence(const Presence& presence) {
  if (is_online(presence.user) == presence.online) return;
  online_[presence.user] = presence.online;
  if (std::find(announced_.begin(), announced_.end(), presence.user) != announced_.end()) announce(presence);
}

void Session::announce(const Presence& presence) {
  console_.print(Tone::note, "* " + names_.with_id(presence.user) + (presence.online ? " is online" : " is offline"));
}

void Session::report_failures() {
  if (client_.outbox().failed == 0) return;
  std::set<std::string> current;
  for (const Failure& failure : client_.failures().value()) {
    // Nobody typed these: they follow from looking at a chat.
    if (failure.type == "read") {
      client_.discard(failure.id).value();
      continue;
    }
    if (!reported_failures_.contains(failure.id)) {
      refuse(failure_text(failure) + "; /retry or /discard it");
      transcript_.show_conflict(failure);
    }
    current.insert(failure.id);
  }
  reported_failures_ = std::move(current);
}

void Session::update_watched(const std::vector<Member>& members) {
  std::vector<std::string> users = announced_;
  for (const Member& member : members) {
    const bool wanted = member.user != client_.user() && users.size() < most_watched_users;
    if (wanted && std::find(users.begin(), users.end(), member.user) == users.end()) users.push_back(member.user);
  }
  if (client_.connection().phase != Connection::Phase::online) online_.clear();
  if (users == watched_) return;
  client_.watch(users).value();
  std::erase_if(online_, [&](const auto& entry) { return std::count(users.begin(), users.end(), entry.first) == 0; });
  watched_ = std::move(users);
}

std::vector<std::string> Session::status_rows(const std::vector<Member>& members) {
  std::vector<std::string> rows;
  if (open_chat().empty()) return rows;
  const std::uint64_t member_count = client_.find_chat(open_chat()).value().value_or(Chat{}).member_count;
  std::size_t unsettled = 0;
  for (const Message& message : client_.messages(open_chat(), {.limit = opening_messages}).value()) {
    if (message.seq != 0) {
      rows.clear();
      const bool tracked = message.mine && !message.recalled && !message.streaming;
      if (tracked)
        rows.push_back(fmt::format("#{} {}", message.seq, delivery_state(message, members, member_count, names_)));
    } else if (++unsettled <= most_unsettled_rows) {
      rows.push_back(fmt::format("{} · {}", unsettled_state(message), message_preview(message, names_)));
    }
  }
  if (unsettled > most_unsettled_rows) rows.emplace_back("and more: see /outbox");
  std::ranges::copy(transcript_.stream_rows(), std::back_inserter(rows));
  if (std::string reason = why_read_only(); !reason.empty()) rows.push_back(std::move(reason));
  if (!typists_.empty()) {
    rows.push_back(names_.list({typists_.begin(), typists_.end()}) + (typists_.size() == 1 ? " is" : " are") +
                   " typing…");
  } else if (const std::string_view direct_prefix = "user:"; open_chat().starts_with(direct_prefix)) {
    const std::string other = open_chat().substr(direct_prefix.size());
    if (is_online(other).value_or(false)) rows.push_back(names_.label(other) + " is online");
  }
  return rows;
}

}  // namespace bida::cli
