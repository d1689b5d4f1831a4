#include "store/postgres/values.hpp"

#include <endian.h>
#include <libpq-fe.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "protocol/json.hpp"
#include "store/store.hpp"

namespace bida::store::postgres {

using namespace model;
using protocol::ErrorCode;

namespace {

/// In the order of EventType.
constexpr auto event_type_names =
    std::to_array<std::string_view>({"message", "edited", "recalled", "reacted", "read", "delivered", "members",
                                     "group", "blocked", "muted", "invalidated"});

[[noreturn]] void fail_unknown_value() {
  throw Damaged("", "a row of the database has a value that this release does not know");
}

protocol::Json parse_stored(std::string_view text) {
  std::optional<protocol::Json> json = protocol::Json::parse(text);
  if (!json) fail_unknown_value();
  return std::move(*json);
}

}  // namespace

std::vector<std::string> Arguments::take() {
  for (std::size_t column = 0; column < arrays_; ++column) {
    set_word(values_[column], 0, 1);
    set_word(values_[column], 3 * word_bytes, rows_);
    set_word(values_[column], 4 * word_bytes, 1);
  }
  return std::move(values_);
}

void Arguments::set_word(std::string& out, std::size_t offset, std::uint32_t word) {
  const std::uint32_t bytes = htobe32(word);
  std::memcpy(&out[offset], &bytes, sizeof bytes);
}

Arguments::Type Arguments::put(std::string& out, std::uint64_t number) {
  const std::uint64_t bytes = htobe64(number);
  out.append(reinterpret_cast<const char*>(&bytes), sizeof bytes);
  return Type::int8;
}

Arguments::Type Arguments::put(std::string& out, bool flag) {
  out += static_cast<char>(flag);
  return Type::boolean;
}

Arguments::Type Arguments::put(std::string& out, std::string_view text) {
  out += text;
  return Type::text;
}

Arguments::Type Arguments::put(std::string& out, const RequestHash& hash) {
  out.append(hash.data(), hash.size());
  return Type::bytea;
}

Arguments::Type Arguments::put(std::string& out, EventType type) {
  return put(out, event_type_names.at(static_cast<std::size_t>(type)));
}

Arguments::Type Arguments::put(std::string& out, ErrorCode code) {
  return put(out, name_of(code));
}

// As an array's text, since `unnest` would flatten an array of arrays.
Arguments::Type Arguments::put(std::string& out, const std::vector<BodyId>& bodies) {
  out += '{';
  for (const BodyId& id : bodies) {
    if (&id != bodies.data()) out += ',';
    protocol::append_integer(out, id);
  }
  out += '}';
  return Type::text;
}

Arguments::Type Arguments::put(std::string& out, const std::vector<Reaction>& reactions) {
  protocol::ArrayWriter list;
  for (const auto& [emoji, user] : reactions) {
    list.add(protocol::ObjectWriter().string("emoji", emoji).string("user", user).take());
  }
  return put(out, list.take());
}

bool Row::next_is_null() const {
  return PQgetisnull(&result_, index_, column_) != 0;
}

std::string_view Row::take() {
  if (next_is_null()) fail_unknown_value();
  const int column = column_++;
  return {PQgetvalue(&result_, index_, column), static_cast<std::size_t>(PQgetlength(&result_, index_, column))};
}

std::string_view Row::take(std::size_t size) {
  const std::string_view bytes = take();
  if (bytes.size() != size) fail_unknown_value();
  return bytes;
}

void Row::get(std::uint64_t& number) {
  std::memcpy(&number, take(sizeof number).data(), sizeof number);
  number = be64toh(number);
}

void Row::get(EventType& type) {
  const auto* found = std::find(event_type_names.begin(), event_type_names.end(), take());
  if (found == event_type_names.end()) fail_unknown_value();
  type = static_cast<EventType>(found - event_type_names.begin());
}

void Row::get(HookType& type) {
  const auto number = next<std::uint64_t>();
  if (number > static_cast<std::uint64_t>(model::last_hook_type)) fail_unknown_value();
  type = static_cast<HookType>(number);
}

void Row::get(HookQueue& queue) {
  const auto number = next<std::uint64_t>();
  if (number > static_cast<std::uint64_t>(HookQueue::postponed)) fail_unknown_value();
  queue = static_cast<HookQueue>(number);
}

void Row::get(ErrorCode& code) {
  const std::string_view name = take();
  for (code = ErrorCode::invalid; name_of(code) != name; code = static_cast<ErrorCode>(static_cast<int>(code) + 1)) {
    if (code == protocol::last_error_code) fail_unknown_value();
  }
}

void Row::get(std::vector<BodyId>& bodies) {
  const protocol::Json list = parse_stored(take());
  for (const protocol::Json& id : list.items()) bodies.push_back(id.integer().value_or(0));
}

void Row::get(std::vector<Reaction>& reactions) {
  const protocol::Json list = parse_stored(take());
  for (const protocol::Json& reaction : list.items()) {
    reactions.push_back({std::string(reaction["emoji"].string()), std::string(reaction["user"].string())});
  }
}

}  // namespace bida::store::postgres
