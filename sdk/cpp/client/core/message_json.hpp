// Messages to and from JSON. Events, history entries, `send` requests and stored messages share their field names.
// A field of a message or a chat that the core does not interpret is an extra field, and is kept as it came.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bida/types.hpp"
#include "protocol/json.hpp"

namespace bida::client {

using protocol::Json;

inline std::string text_of(const Json& value) {
  return std::string(value.string());
}

inline std::uint64_t number_of(const Json& value) {
  return value.integer().value_or(0);
}

/// An array of strings; empty when absent.
std::vector<std::string> texts_of(const Json& array);
std::vector<std::uint64_t> numbers_of(const Json& array);

/// An app's `data` as text; empty when absent.
inline std::string data_of(const Json& value) {
  return value.is_object() ? value.dump() : std::string();
}

inline bool is_refusal(const Json& answer) {
  return answer["type"].string() == "error";
}

/// Parses what this SDK stored. Throws StoreError if it is damaged.
Json parse_stored(std::string_view text);

/// `text` as a JSON string.
std::string json_string(std::string_view text);
/// `object` with `value`, which is JSON text, in place of any field of that name.
std::string with_field(const Json& object, std::string_view name, std::string_view value);

Message read_message(const Json& json, std::string_view chat, std::string_view me);
/// Applies an `edited`, `reacted`, `updated` or `recalled` event that names this message. Returns false for any other
/// event, and for a message that is already recalled.
bool apply_to_message(Message& message, const Json& event);
/// Takes the content of an `edit` request or an `edited` event, which also ends a stream.
void replace_content(Message& message, const Json& edit);
/// As a `history` entry.
std::string write_message(const Message& message);

/// A chat's extra fields, from the JSON object in ChatRecord::extra.
Fields read_chat_extra(std::string_view stored);
/// `stored` with the extra fields of a `chats` entry, or of an `updated` event's `set`, in place of its own.
std::string merge_chat_extra(std::string_view stored, const Json& object);
/// Any value that this SDK does not know lets nobody write.
Writers read_writers(const Json& value);

/// From a `welcome`, or from what write_rights() gave.
Rights read_rights(const Json& json);
std::string write_rights(const Rights& rights);

}  // namespace bida::client
