#include "cli/chat/event_wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "cli/chat/wording.hpp"

namespace bida::cli {
namespace {

/// An event's fields. One that is absent reads as empty.
class EventFields {
 public:
  explicit EventFields(const std::string& json) {
    constexpr std::size_t deepest_nesting = 64;
    boost::json::parse_options options;
    options.max_depth = deepest_nesting;
    value_ = boost::json::parse(json, {}, options);
  }

  [[nodiscard]] std::string text(std::string_view key) const {
    const boost::json::value* field = find(key);
    if (field == nullptr) return "";
    return field->is_string() ? std::string(field->get_string()) : boost::json::serialize(*field);
  }

  [[nodiscard]] bool is_on(std::string_view key) const { return text(key) == "true"; }

  [[nodiscard]] std::uint64_t number(std::string_view key) const {
    return find(key) == nullptr ? 0 : find(key)->to_number<std::uint64_t>();
  }

  [[nodiscard]] std::vector<std::string> names(std::string_view key) const {
    std::vector<std::string> names;
    if (find(key) == nullptr) return names;
    for (const boost::json::value& name : find(key)->as_array()) names.emplace_back(name.as_string());
    return names;
  }

 private:
  [[nodiscard]] const boost::json::value* find(std::string_view key) const {
    const boost::json::value* field = value_.as_object().if_contains(key);
    return field == nullptr || field->is_null() ? nullptr : field;
  }

  boost::json::value value_;
};

std::string members_note(const EventFields& fields) {
  const std::string by = fields.text("by");
  const std::vector<std::string> removed = fields.names("removed");
  std::vector<std::string> added = fields.names("added");
  if (removed == std::vector{by}) return by + " left";
  if (!removed.empty()) return by + " removed " + name_list(removed);
  const bool joined = std::erase(added, by) > 0;
  if (!joined) return by + " added " + name_list(added);
  return by + " joined" + (added.empty() ? "" : " and added " + name_list(added));
}

std::string group_note(const EventFields& fields) {
  std::string note = "the group now has";
  note += fields.text("name").empty() ? " no name" : " the name \"" + fields.text("name") + "\"";
  if (!fields.text("data").empty()) note += ", the data " + fields.text("data");
  return note + (fields.text("owner").empty() ? " and no owner" : " and the owner " + fields.text("owner"));
}

std::string event_note(const std::string& type, const EventFields& fields) {
  const std::uint64_t seq = fields.number("seq");
  const bool on = fields.is_on("on");
  if (type == "members") return members_note(fields);
  if (type == "group") return group_note(fields);
  if (type == "recalled") return fmt::format("{} recalled #{}", fields.text("by"), seq);
  if (type == "muted") return on ? "muted" : "no longer muted";
  if (type == "blocked") return fields.text("user") + (on ? " is blocked" : " is no longer blocked");
  if (type == "invalidated") return fields.is_on("gone") ? "this chat was deleted" : "a member was deleted";
  if (type == "reacted") {
    const char* verb = on ? "reacted with" : "took back";
    return fmt::format("{} {} {} on #{}", fields.text("from"), verb, fields.text("emoji"), seq);
  }
  if (type == "edited" && !fields.is_on("recalled")) {
    return fmt::format("#{} was edited: {}", seq, fields.text(fields.text("text").empty() ? "data" : "text"));
  }
  return "";
}

}  // namespace

EventSummary summarize(const Event& event, const std::string& user) {
  const EventFields fields(event.json);
  const std::vector<std::string> removed = fields.names("removed");
  return {.seq = fields.number("seq"),
          .note = event_note(event.type, fields),
          .ends_chat = fields.is_on("gone") || std::find(removed.begin(), removed.end(), user) != removed.end()};
}

}  // namespace bida::cli
