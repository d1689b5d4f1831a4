#include "cli/chat/wording.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "cli/text.hpp"

namespace bida::cli {
namespace {

constexpr std::size_t preview_bytes = 60;

std::string clock_text(std::int64_t at_ms) {
  const std::tm then = fmt::localtime(static_cast<std::time_t>(at_ms / 1000));
  const std::tm now = fmt::localtime(std::time(nullptr));
  const bool today = then.tm_year == now.tm_year && then.tm_yday == now.tm_yday;
  return today ? fmt::format("{:%H:%M}", then) : fmt::format("{:%Y-%m-%d %H:%M}", then);
}

std::string content_text(const Message& message) {
  if (message.recalled) return "(recalled)";
  if (message.streaming) return "(writing…)";
  if (message.text.empty() && message.data.empty() && !message.files.empty()) {
    return "(" + counted(message.files.size(), "file") + ")";
  }
  if (message.data.empty()) return message.text;
  return message.text.empty() ? message.data : message.text + " " + message.data;
}

std::string file_size_text(std::uint64_t bytes) {
  constexpr double step = 1000;
  auto amount = static_cast<double>(bytes);
  if (amount < step) return counted(bytes, "byte");
  std::string_view unit;
  for (const char* next : {"kB", "MB", "GB", "TB"}) {
    if (amount < step) break;
    amount /= step;
    unit = next;
  }
  return fmt::format("{:.1f} {}", amount, unit);
}

// The size comes before the name, so that no name can pass for it.
std::string file_row(const MessageFile& file) {
  return fmt::format("    + {} · {}", file_size_text(file.size), file.name);
}

std::vector<std::string> worded_rows(const Message& message, const std::string& author, bool mentions_reader,
                                     const std::string& reactions) {
  std::string head = message.seq == 0 ? "#?" : fmt::format("#{}", message.seq);
  head += fmt::format(" {} {}", clock_text(message.at), author);
  if (message.system) head += " (notice)";
  if (message.reply_to != 0) head += fmt::format(" (re #{})", message.reply_to);
  if (mentions_reader) head += " (mentions you)";

  std::vector<std::string> rows;
  for (const std::string& line : text_lines(content_text(message))) {
    rows.push_back(rows.empty() ? fmt::format("{}: {}", head, line) : fmt::format("    | {}", line));
  }
  if (message.rev > 0) rows.back() += " (edited)";
  if (message.interrupted) rows.back() += " (interrupted)";
  rows.back() += reactions;
  for (const MessageFile& file : message.files) rows.push_back(file_row(file));
  return rows;
}

}  // namespace

std::vector<std::string> text_lines(std::string_view text) {
  std::vector<std::string> lines;
  do {
    std::string_view line = take_until(text, '\n');
    if (line.ends_with('\r')) line.remove_suffix(1);
    std::string& added = lines.emplace_back(line);
    std::replace(added.begin(), added.end(), '\t', ' ');
  } while (!text.empty());
  return lines;
}

std::vector<std::string> message_rows(const Message& message, bool mentions_reader, Names& names) {
  const std::string author = names.introduce(message.from);
  std::string reactions;
  for (const auto& [emoji, users] : message.reactions) reactions += fmt::format(" [{} {}]", emoji, names.list(users));
  return worded_rows(message, author, mentions_reader, reactions);
}

std::vector<std::string> nameless_message_rows(const Message& message) {
  return worded_rows(message, shown_id(message.from), false, "");
}

std::string chat_mark(const std::string& chat) {
  return "[" + shown_id(chat) + "] ";
}

std::string message_preview(const Message& message, Names& names) {
  std::string content = content_text(message);
  if (message.text.empty() && message.data.empty() && !message.files.empty())
    content += " " + message.files.front().name;
  const std::string_view start = first_bytes(content, std::min(content.find('\n'), preview_bytes));
  return fmt::format("{}: {}{}", names.label(message.from), start, start.size() < content.size() ? "…" : "");
}

std::string unsettled_state(const Message& message) {
  std::uint64_t uploaded = 0;
  std::uint64_t total = 0;
  for (const MessageFile& file : message.files) {
    uploaded += file.uploaded_bytes;
    total += file.size;
  }
  if (message.state == State::failed || uploaded == 0 || uploaded >= total)
    return std::string(to_string(message.state));
  return fmt::format("uploading {}%", uploaded * 100 / total);
}

std::string delivery_state(const Message& message, const std::vector<Member>& members, std::uint64_t member_count,
                           Names& names) {
  if (message.state == State::failed) return "failed: " + message.error.message;
  if (message.state != State::sent) return unsettled_state(message);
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
  std::string read_part = read.empty() ? "" : "read by " + names.list(read);
  if (delivered.empty()) return read_part;
  return read_part + (read.empty() ? "" : "; ") + "delivered to " + names.list(delivered);
}

std::string chat_title(const Chat& chat, Names& names) {
  constexpr std::string_view direct_prefix = "user:";
  std::string title = shown_id(chat.chat);
  if (chat.chat.starts_with(direct_prefix)) title += names.suffix(chat.chat.substr(direct_prefix.size()));
  if (!chat.name.empty()) title += " \"" + chat.name + "\"";
  return title + (chat.muted ? " (muted)" : "");
}

std::string_view writers_text(Writers writers) {
  if (writers == Writers::all) return "every member can write";
  return writers == Writers::moderators ? "only the owner and the moderators can write" : "no member can write";
}

std::string chat_row(const Chat& chat, Names& names) {
  std::string row = chat_title(chat, names);
  if (chat.unread > 0) row += fmt::format(" · {} unread", chat.unread);
  if (chat.mentions > 0) row += " · " + counted(chat.mentions, "mention");
  return chat.last ? row + " · " + message_preview(*chat.last, names) : row;
}

std::string failure_text(const Failure& failure) {
  const std::string where = failure.chat.empty() ? "" : (failure.type == "send" ? " to " : " in ") + failure.chat;
  return fmt::format("{}{} failed ({}): {}", failure.type, where, failure.error.code, failure.error.message);
}

}  // namespace bida::cli
