#include "cli/chat/wording.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "cli/text.hpp"

namespace bida::cli {
namespace {

constexpr std::size_t preview_bytes = 60;
constexpr std::size_t most_names_listed = 12;

std::string clock_text(std::int64_t at_ms) {
  const std::tm then = fmt::localtime(static_cast<std::time_t>(at_ms / 1000));
  const std::tm now = fmt::localtime(std::time(nullptr));
  const bool today = then.tm_year == now.tm_year && then.tm_yday == now.tm_yday;
  return today ? fmt::format("{:%H:%M}", then) : fmt::format("{:%Y-%m-%d %H:%M}", then);
}

std::string content_text(const Message& message) {
  if (message.recalled) return "(recalled)";
  if (message.data.empty()) return message.text;
  return message.text.empty() ? message.data : message.text + " " + message.data;
}

std::string remarks_text(const Message& message) {
  std::string remarks = message.rev > 0 ? " (edited)" : "";
  for (const auto& [emoji, users] : message.reactions) remarks += fmt::format(" [{} {}]", emoji, name_list(users));
  return remarks;
}

}  // namespace

std::vector<std::string> message_rows(const Message& message) {
  std::string head = message.seq == 0 ? "#?" : fmt::format("#{}", message.seq);
  head += fmt::format(" {} {}", clock_text(message.at), message.from);
  if (message.system) head += " (notice)";
  if (message.reply_to != 0) head += fmt::format(" (re #{})", message.reply_to);

  std::string content = content_text(message);
  std::replace(content.begin(), content.end(), '\t', ' ');
  std::vector<std::string> rows;
  std::string_view rest = content;
  do {
    std::string_view line = take_until(rest, '\n');
    if (line.ends_with('\r')) line.remove_suffix(1);
    rows.push_back(rows.empty() ? fmt::format("{}: {}", head, line) : fmt::format("    | {}", line));
  } while (!rest.empty());
  rows.back() += remarks_text(message);
  return rows;
}

std::string message_preview(const Message& message) {
  const std::string content = content_text(message);
  const std::string_view start = first_bytes(content, std::min(content.find('\n'), preview_bytes));
  return fmt::format("{}: {}{}", message.from, start, start.size() < content.size() ? "…" : "");
}

std::string delivery_state(const Message& message, const std::vector<Member>& members, std::uint64_t member_count) {
  if (message.state == State::failed) return "failed: " + message.error.message;
  if (message.state != State::sent) return std::string(to_string(message.state));
  // Of a larger group only some members are known, which says nothing of the others.
  if (members.size() < member_count) return "sent";
  std::size_t others = 0;
  std::vector<std::string> read;
  std::vector<std::string> delivered;
  for (const Member& member : members) {
    if (member.user == message.from) continue;
    ++others;
    if (member.read_seq >= message.seq) {
      read.push_back(member.user);
    } else if (member.delivered_seq >= message.seq) {
      delivered.push_back(member.user);
    }
  }
  if (read.empty() && delivered.empty()) return "sent";
  if (read.size() == others) return "read";
  if (delivered.size() == others) return "delivered";
  std::string read_part = read.empty() ? "" : "read by " + name_list(read);
  if (delivered.empty()) return read_part;
  return read_part + (read.empty() ? "" : "; ") + "delivered to " + name_list(delivered);
}

std::string chat_title(const Chat& chat) {
  return chat.chat + (chat.name.empty() ? "" : " \"" + chat.name + "\"") + (chat.muted ? " (muted)" : "");
}

std::string chat_row(const Chat& chat) {
  std::string row = chat_title(chat);
  if (chat.unread > 0) row += fmt::format(" · {} unread", chat.unread);
  return chat.last ? row + " · " + message_preview(*chat.last) : row;
}

std::string failure_text(const Failure& failure) {
  const std::string where = failure.chat.empty() ? "" : (failure.type == "send" ? " to " : " in ") + failure.chat;
  return fmt::format("{}{} failed ({}): {}", failure.type, where, failure.error.code, failure.error.message);
}

std::string name_list(const std::vector<std::string>& names, std::size_t in_all) {
  in_all = std::max(in_all, names.size());
  const std::size_t listed = std::min(names.size(), most_names_listed);
  const std::string list = fmt::to_string(fmt::join(names.data(), names.data() + listed, ", "));
  return listed == in_all ? list : fmt::format("{} and {} more", list, in_all - listed);
}

}  // namespace bida::cli
