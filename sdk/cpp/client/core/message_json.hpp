// Messages to and from JSON. Events, history entries, `send` requests and stored messages share their field names.
#pragma once

#include <string>
#include <string_view>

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

/// An app's `data` as text; empty when absent.
inline std::string data_of(const Json& value) {
  return value.is_object() ? value.dump() : std::string();
}

/// Parses what this SDK stored. Throws StoreError if it is damaged.
Json parse_stored(std::string_view text);

/// `object` with `value`, which is JSON text, in place of any field of that name.
std::string with_field(const Json& object, std::string_view name, std::string_view value);

Message read_message(const Json& json, std::string_view chat, std::string_view me);
/// These two take the `edited` or `reacted` event.
void apply_edit(Message& message, const Json& event);
void apply_reaction(Message& message, const Json& event);
/// Leaves only what `history` shows of a recalled message.
void apply_recall(Message& message);
/// As a `history` entry.
std::string write_message(const Message& message);

}  // namespace bida::client
