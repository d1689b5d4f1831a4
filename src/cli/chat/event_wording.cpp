#include "cli/chat/event_wording.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/chat/wording.hpp"
#include "client/core/message_json.hpp"

namespace bida::cli {
namespace {

using client::data_of;
using client::text_of;
using protocol::Json;

std::vector<std::string> names_in(const Json& list) {
  std::vector<std::string> names;
  for (const Json& name : list.items()) names.push_back(text_of(name));
  return names;
}

std::string members_note(const Json& fields) {
  const std::string by = text_of(fields["by"]);
  const std::vector<std::string> removed = names_in(fields["removed"]);
  std::vector<std::string> added = names_in(fields["added"]);
  if (removed == std::vector{by}) return by + " left";
  if (!removed.empty()) return by + " removed " + name_list(removed);
  const bool joined = std::erase(added, by) > 0;
  if (!joined) return by + " added " + name_list(added);
  return by + " joined" + (added.empty() ? "" : " and added " + name_list(added));
}

std::string group_note(const Json& fields) {
  std::string note = "the group now has";
  note += text_of(fields["name"]).empty() ? " no name" : " the name \"" + text_of(fields["name"]) + "\"";
  if (!data_of(fields["data"]).empty()) note += ", the data " + data_of(fields["data"]);
  return note + (text_of(fields["owner"]).empty() ? " and no owner" : " and the owner " + text_of(fields["owner"]));
}

std::string event_note(const std::string& type, const Json& fields) {
  const std::uint64_t seq = client::number_of(fields["seq"]);
  const bool on = fields["on"].boolean();
  if (type == "members") return members_note(fields);
  if (type == "group") return group_note(fields);
  if (type == "recalled") return fmt::format("{} recalled #{}", text_of(fields["by"]), seq);
  if (type == "muted") return on ? "muted" : "no longer muted";
  if (type == "blocked") return text_of(fields["user"]) + (on ? " is blocked" : " is no longer blocked");
  if (type == "invalidated")
    return fields["gone"].boolean() ? "this chat was deleted" : "this chat is being loaded again";
  if (type == "reacted") {
    const char* verb = on ? "reacted with" : "took back";
    return fmt::format("{} {} {} on #{}", text_of(fields["from"]), verb, text_of(fields["emoji"]), seq);
  }
  if (type == "edited" && !fields["recalled"].boolean()) {
    return fmt::format("#{} was edited: {}", seq,
                       text_of(fields["text"]).empty() ? data_of(fields["data"]) : text_of(fields["text"]));
  }
  return "";
}

}  // namespace

EventSummary summarize(const Event& event, const std::string& user) {
  const Json fields = Json::parse(event.json).value();
  const std::vector<std::string> removed = names_in(fields["removed"]);
  return {.seq = client::number_of(fields["seq"]),
          .note = event_note(event.type, fields),
          .ends_chat = fields["gone"].boolean() || std::find(removed.begin(), removed.end(), user) != removed.end()};
}

}  // namespace bida::cli
