#include "cli/chat/event_wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cli/chat/wording.hpp"
#include "cli/text.hpp"
#include "client/core/message_json.hpp"

namespace bida::cli {
namespace {

using client::data_of;
using client::text_of;
using client::texts_of;
using protocol::Json;

std::string members_note(const Json& fields, Names& names) {
  const std::string by = text_of(fields["by"]);
  const std::vector<std::string> removed = texts_of(fields["removed"]);
  std::vector<std::string> added = texts_of(fields["added"]);
  const std::string actor = names.label(by);
  if (removed == std::vector{by}) return actor + " left";
  if (!removed.empty()) return actor + " removed " + names.list(removed);
  const bool joined = std::erase(added, by) > 0;
  if (!joined) return actor + " added " + names.list(added);
  return actor + " joined" + (added.empty() ? "" : " and added " + names.list(added));
}

std::string group_note(const Json& fields, Names& names) {
  std::string note = "the group now has";
  note += text_of(fields["name"]).empty() ? " no name" : " the name \"" + text_of(fields["name"]) + "\"";
  if (!data_of(fields["data"]).empty()) note += ", the data " + data_of(fields["data"]);
  const std::string owner = text_of(fields["owner"]);
  note += owner.empty() ? " and no owner" : " and the owner " + names.with_id(owner);
  const Writers writers = client::read_writers(fields["writers"]);
  return writers == Writers::all ? note : fmt::format("{}; {}", note, writers_text(writers));
}

std::string keep_note(std::uint64_t keep_ms) {
  if (keep_ms == 0) return "this chat no longer has a time limit of its own on messages";
  using Unit = std::pair<std::string_view, std::uint64_t>;
  constexpr auto units =
      std::to_array<Unit>({{"day", 86'400'000}, {"hour", 3'600'000}, {"minute", 60'000}, {"second", 1000}});
  for (const auto& [unit, unit_ms] : units) {
    if (keep_ms % unit_ms == 0) return "messages now expire after " + counted(keep_ms / unit_ms, unit);
  }
  return "messages now expire after " + counted(keep_ms, "millisecond");
}

std::string update_note(const Json& set, Names& names) {
  std::vector<std::string> notes;
  for (const Json& field : set.items()) {
    const bool is_empty = field.items().empty();
    if (field.key() == "pins") {
      notes.push_back(is_empty ? "nothing is pinned now"
                               : fmt::format("pinned now: #{}", fmt::join(client::numbers_of(field), ", #")));
    } else if (field.key() == "moderators") {
      notes.push_back(is_empty ? "the group now has no moderators" : "moderators now: " + names.list(texts_of(field)));
    } else if (field.key() == "keepMs") {
      notes.push_back(keep_note(client::number_of(field)));
    }
  }
  return fmt::to_string(fmt::join(notes, "; "));
}

std::string invalidation_note(const Json& fields) {
  if (const auto seq = fields["cleared"].integer()) return fmt::format("you cleared this chat up to #{}", *seq);
  if (const auto seq = fields["expired"].integer()) return fmt::format("messages up to #{} have expired", *seq);
  return fields["gone"].boolean() ? "this chat was deleted" : "this chat is being loaded again";
}

std::string profile_note(const Json& fields) {
  if (fields["replaced"].boolean()) return "";
  return fields["name"].is_null() ? "you now have no name" : "your name is now " + fields["name"].dump();
}

bool is_closing_edit(const std::string& type, const Json& fields) {
  return type == "edited" && client::number_of(fields["rev"]) == 0;
}

std::string event_note(const std::string& type, const Json& fields, Names& names) {
  const std::uint64_t seq = client::number_of(fields["seq"]);
  const bool on = fields["on"].boolean();
  if (type == "members") return members_note(fields, names);
  if (type == "group") return group_note(fields, names);
  if (type == "updated") return update_note(fields["set"], names);
  if (type == "profile") return profile_note(fields);
  if (type == "recalled") return fmt::format("{} recalled #{}", names.label(text_of(fields["by"])), seq);
  if (type == "muted") return on ? "muted" : "no longer muted";
  if (type == "blocked") return shown_id(text_of(fields["user"])) + (on ? " is blocked" : " is no longer blocked");
  if (type == "invalidated") return invalidation_note(fields);
  if (type == "reacted") {
    const char* verb = on ? "reacted with" : "took back";
    return fmt::format("{} {} {} on #{}", names.label(text_of(fields["from"])), verb, text_of(fields["emoji"]), seq);
  }
  if (type == "edited" && !fields["recalled"].boolean() && !is_closing_edit(type, fields)) {
    return fmt::format("#{} was edited: {}", seq,
                       text_of(fields["text"]).empty() ? data_of(fields["data"]) : text_of(fields["text"]));
  }
  return "";
}

}  // namespace

EventSummary summarize(const Event& event, const std::string& user, Names& names) {
  const Json fields = Json::parse(event.json).value();
  const std::vector<std::string> removed = texts_of(fields["removed"]);
  const bool is_deleted = fields["gone"].boolean() && fields["cleared"].is_null();
  return {.seq = client::number_of(fields["seq"]),
          .note = event_note(event.type, fields, names),
          .ends_chat = is_deleted || std::ranges::count(removed, user) > 0,
          .closes_stream = is_closing_edit(event.type, fields),
          .is_routine = !fields["expired"].is_null()};
}

}  // namespace bida::cli
