#include "cli/archive/slack_message.hpp"

#include <fmt/format.h>

#include "cli/archive/slack_emoji.hpp"
#include "cli/text.hpp"
#include "protocol/limits.hpp"

namespace bida::cli::archive {
namespace {

bool is_notice(std::string_view subtype) {
  return subtype.starts_with("channel_") || subtype.starts_with("group_") || subtype.ends_with("pinned_item") ||
         subtype == "reminder_add" || (subtype.starts_with("bot_") && subtype != "bot_message");
}

}  // namespace

std::string slack_author(const Json& message) {
  // A comment on a file has its author inside.
  for (const std::string_view author :
       {message["user"].string(), message["comment"]["user"].string(), message["bot_id"].string()}) {
    if (!author.empty()) return std::string(author);
  }
  // A bot can give itself any name, also a user's. No name or id in Slack has a colon.
  const std::string_view name = message["username"].string();
  return name.empty() ? "USLACKBOT" : fmt::format("bot:{}", name);
}

std::string_view slack_author_name(const Json& message) {
  for (const std::string_view name : {first_text(message["user_profile"], {"display_name", "real_name", "name"}),
                                      message["bot_profile"]["name"].string(), message["username"].string()}) {
    if (!name.empty()) return name;
  }
  return slack_author(message) == "USLACKBOT" ? "Slackbot" : "";
}

SlackChat::SlackChat(ChatAddress address, const Json& entry, const SlackDirectory& directory)
    : address_(std::move(address)), directory_(directory) {
  for (const Json& pin : entry["pins"].items()) pins_.emplace(pin["id"].string());
}

bool SlackChat::is_change(const Json& entry) {
  return entry["subtype"].string() == "message_changed" || entry["subtype"].string() == "message_deleted";
}

std::string_view SlackChat::changed_ts(const Json& entry) {
  if (const std::string_view ts = first_text(entry, {"original_ts", "deleted_ts"}); !ts.empty()) return ts;
  if (entry["original"].is_object()) return entry["original"]["ts"].string();
  return (entry["message"].is_object() ? entry["message"] : entry)["ts"].string();
}

void SlackChat::note_change(const Json& entry) {
  const Json& after = entry["message"].is_object() ? entry["message"] : entry;
  Change& change = changes_[std::string(changed_ts(entry))];
  if (entry["subtype"].string() == "message_deleted") {
    change.is_deleted = true;
    return;
  }
  ++change.edits;
  if (entry["ts"].string() < change.edited_at) return;
  change.edited_at = entry["ts"].string();
  change.text = after["text"].string();
}

bool SlackChat::admits(const std::string& user) const {
  return address_.is_group() || user == address_.as || user == address_.id();
}

std::optional<std::string> SlackChat::line_for(const Json& message) {
  static const Change no_change;
  const protocol::Limits limits;
  const std::string_view ts = message["ts"].string();
  const std::string_view subtype = message["subtype"].string();
  const auto found = changes_.find(ts);
  const Change& change = found == changes_.end() ? no_change : found->second;
  if (found != changes_.end()) met_changed_.emplace(ts);

  // A direct chat has only its two users' messages, so what a bot has put there becomes a notice.
  const std::string author = directory_.id_of(slack_author(message));
  const bool is_guest = !admits(author);
  const std::string& from = is_guest ? address_.as : author;
  ObjectWriter line("message");
  line.string("chat", address_.name_for(from)).string("id", ts).string("from", from).json("at", message["ts"].dump());
  line.flag("system", is_guest || is_notice(subtype));
  if (subtype == "tombstone" || change.is_deleted) return line.flag("recalled", true).take();

  const bool is_edited = message["edited"].is_object();
  PlainText content = text_of_slack_message(message, directory_);
  const bool is_outdated = !change.text.empty() && change.edited_at > message["edited"]["ts"].string();
  if (is_outdated) {
    ObjectWriter newer;
    copy_fields(newer.string("text", change.text), message, {"attachments", "files"});
    content = text_of_slack_message(Json::parse(newer.take()).value_or(Json()), directory_);
  }
  if (content.text.empty()) return std::nullopt;
  if (is_guest) {
    const std::string_view name = slack_author_name(message);
    content.text = fmt::format("{}: {}", name.empty() ? author : name, content.text);
  }
  line.string("text", content.text);
  content.mentions.resize(std::min<std::size_t>(content.mentions.size(), limits.mentions));
  if (!content.mentions.empty() && !is_notice(subtype)) line.strings("mentions", content.mentions);

  const std::string_view thread = message["thread_ts"].string();
  if (!thread.empty() && thread != ts) line.string("replyToId", thread);
  if (is_edited || change.edits > 0) line.integer("rev", std::clamp<std::uint64_t>(change.edits, 1, limits.edits));
  if (!message["reactions"].items().empty()) line.json("reactions", reactions_of(message));
  return line.flag("pinned", pins_.contains(ts) || !message["pinned_to"].items().empty()).take();
}

std::string SlackChat::reactions_of(const Json& message) const {
  // Two names can stand for one emoji.
  std::map<std::string, std::vector<std::string>> users_by_emoji;
  for (const Json& reaction : message["reactions"].items()) {
    const std::string_view name = reaction["name"].string();
    const std::string emoji =
        slack_emoji(name).value_or(fmt::format(":{}:", first_bytes(name, protocol::Limits().emoji_bytes - 2)));
    for (const Json& user : reaction["users"].items()) {
      std::string id = directory_.id_of(user.string());
      if (admits(id)) users_by_emoji[emoji].push_back(std::move(id));
    }
  }
  ObjectWriter out;
  for (const auto& [emoji, users] : users_by_emoji) {
    std::string key;
    protocol::append_quoted(key, emoji);
    out.strings(std::string_view(key).substr(1, key.size() - 2), users);
  }
  return out.take();
}

}  // namespace bida::cli::archive
