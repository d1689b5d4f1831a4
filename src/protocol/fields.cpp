#include "protocol/fields.hpp"

#include <algorithm>
#include <unordered_set>

namespace bida::protocol {
namespace {

std::string at_most(std::uint64_t limit, std::string_view unit) {
  return "is over the limit of " + std::to_string(limit) + " " + std::string(unit);
}

}  // namespace

std::string mention(std::string_view text) {
  return is_valid_id(text) ? "`" + std::string(text) + "`" : "(empty, overlong or unprintable)";
}

const Json* Fields::find(std::string_view name, Json::Kind kind, std::string_view kind_name) {
  const Json& value = raw(name);
  if (value.kind() == kind) return &value;
  if (!value.is_null()) refuse(ErrorCode::invalid, name, "must be " + std::string(kind_name));
  return nullptr;
}

std::optional<std::string> Fields::string(std::string_view name, std::uint64_t max_bytes) {
  const Json* value = find(name, Json::Kind::string, "a string");
  if (value == nullptr) return std::nullopt;
  if (value->string().size() > max_bytes) {
    refuse(ErrorCode::too_large, name, at_most(max_bytes, "bytes"));
    return std::nullopt;
  }
  remember(name, value->string());
  return std::string(value->string());
}

std::optional<std::uint64_t> Fields::integer(std::string_view name) {
  const Json& value = raw(name);
  if (value.is_null()) return std::nullopt;
  const auto number = value.integer();
  if (number) {
    remember(name, std::to_string(*number));
  } else {
    refuse(ErrorCode::invalid, name, "must be an integer from 0 to 2^53 - 1");
  }
  return number;
}

std::optional<bool> Fields::boolean(std::string_view name) {
  const Json* value = find(name, Json::Kind::boolean, "true or false");
  if (value == nullptr) return std::nullopt;
  if (value->boolean()) remember(name, "true");
  return value->boolean();
}

std::optional<std::string> Fields::as_id(std::string_view name, const Json& value) {
  auto id = id_from(value);
  if (id) {
    remember(name, *id);
  } else {
    refuse(ErrorCode::invalid, name, "takes ids of " + std::string(id_rule) + ", or integers");
  }
  return id;
}

std::optional<std::string> Fields::id(std::string_view name) {
  const Json& value = raw(name);
  return value.is_null() ? std::nullopt : as_id(name, value);
}

std::optional<std::vector<std::string>> Fields::ids(std::string_view name, std::uint64_t max_count) {
  const Json* list = find(name, Json::Kind::array, "an array of user ids");
  if (list == nullptr) return std::nullopt;
  std::vector<std::string> ids;
  std::unordered_set<std::string> seen;
  for (const Json& item : list->items()) {
    auto id = as_id(name, item);
    if (!id) return std::nullopt;
    if (seen.insert(*id).second) ids.push_back(std::move(*id));
    if (ids.size() > max_count) {
      refuse(ErrorCode::too_large, name, at_most(max_count, "users"));
      return std::nullopt;
    }
  }
  return ids;
}

std::optional<ChatName> Fields::chat(std::string_view name) {
  const Json& value = raw(name);
  if (value.is_null()) return std::nullopt;
  auto chat = ChatName::parse(value.string());
  if (chat) {
    remember(name, value.string());
  } else {
    refuse(ErrorCode::invalid, name, "must be user:ID or group:ID, with an id of " + std::string(id_rule));
  }
  return chat;
}

std::optional<std::string> Fields::data(std::string_view name) {
  const Json* value = find(name, Json::Kind::object, "a JSON object");
  if (value == nullptr) return std::nullopt;
  if (value->depth() > limits_.data_depth) {
    refuse(ErrorCode::too_large, name, at_most(limits_.data_depth, "levels of nesting"));
    return std::nullopt;
  }
  std::string compact = value->dump();
  if (compact.size() > limits_.content_bytes) {
    refuse(ErrorCode::too_large, name, at_most(limits_.content_bytes, "bytes"));
    return std::nullopt;
  }
  remember(name, value->dump(Json::KeyOrder::sorted));
  return compact;
}

const Json* Fields::map(std::string_view name) {
  const Json* value = find(name, Json::Kind::object, "a JSON object");
  if (value != nullptr) remember(name, value->dump(Json::KeyOrder::sorted));
  return value;
}

void Fields::objects(std::string_view name, std::uint64_t max_count, const std::function<void(Fields&)>& read) {
  constexpr std::string_view kind_name = "an array of objects";
  const Json* list = find(name, Json::Kind::array, kind_name);
  if (list == nullptr) return;
  if (list->items().size() > max_count) return refuse(ErrorCode::too_large, name, at_most(max_count, "entries"));
  for (const Json& item : list->items()) {
    if (!item.is_object()) return refuse(ErrorCode::invalid, name, "must be " + std::string(kind_name));
    Fields entry(item, limits_);
    read(entry);
    if (const auto fault = entry.finish()) {
      const std::optional<std::string> id = id_from(item["id"]);
      return refuse(fault->code, name, "has a bad entry" + (id ? " " + mention(*id) : "") + ": " + fault->message);
    }
    remember(name, entry.canonical_.view());
  }
}

std::uint64_t Fields::page_limit(std::uint64_t fallback) {
  const std::uint64_t limit = integer("limit").value_or(fallback);
  if (limit == 0) refuse(ErrorCode::invalid, "limit", "must be at least 1");
  return std::min(limit, limits_.page_items);
}

void Fields::refuse(ErrorCode code, std::string_view name, std::string_view problem) {
  if (!error_) error_ = Error{code, mention(name) + " " + std::string(problem)};
}

void Fields::begin_canonical(std::string_view type) {
  canonical_.cut(0);
  canonical_.append(type);
}

void Fields::remember(std::string_view name, std::string_view value) {
  canonical_.append(" ", name, "=");
  canonical_.append_decimal(value.size());
  canonical_.append(":", value);
}

std::optional<Error> Fields::finish() {
  const std::span<const Json> items = frame_.items();
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i < tracked_fields && ((read_ >> i) & 1U) != 0) continue;
    const bool repeated = &frame_[items[i].key()] != &items[i];
    return Error{ErrorCode::invalid, (repeated ? "repeated field " : "unknown field ") + mention(items[i].key())};
  }
  return std::move(error_);
}

}  // namespace bida::protocol
