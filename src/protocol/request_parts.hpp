#pragma once

// What the requests of all features have in common. Each feature declares its own in src/chat/FEATURE/requests.hpp,
// which depends on nothing but this, since the C++ SDK checks requests with the same code.
//
// A request is a struct with its `type` and a function that parses it. The order in which that function reads the
// fields is part of the canonical form: keep it, and read a new field last. Braced initializers run from left to right.

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>

#include "protocol/fields.hpp"

namespace bida::chat {

/// For declaring a request's rule beside it; chat/rules.hpp has the rest. Only the server links the rules.
struct Context;
using Outcome = protocol::Result<std::string>;

}  // namespace bida::chat

namespace bida::protocol {

/// A message named by its `seq`, and by its `at` if the caller wants to be sure that it is the same one.
struct MessageRef {
  std::uint64_t seq = 0;
  std::optional<std::uint64_t> sent_at;
};

inline MessageRef message_field(Fields& in) {
  return {in.required(&Fields::integer, "seq"), in.integer("sentAt")};
}

inline ChatName chat_field(Fields& in) {
  return in.required(&Fields::chat, "chat");
}

inline std::string user_field(Fields& in) {
  return in.required(&Fields::id, "user");
}

inline bool on_field(Fields& in) {
  return in.required(&Fields::boolean, "on");
}

inline void refuse_page(Fields& in) {
  in.refuse(ErrorCode::invalid, "page", "must be the `next` of an earlier answer");
}

/// The `limit` of a list of the app's back end.
inline std::uint64_t list_limit_field(Fields& in) {
  constexpr std::uint64_t default_limit = 100;
  return in.page_limit(default_limit);
}

/// The time and number that key a row, as they stand in a report's id and at the start of a `page`.
struct TimeAndNumber {
  std::uint64_t at = 0;
  std::uint64_t number = 0;

  [[nodiscard]] std::string str() const { return std::to_string(at) + "-" + std::to_string(number); }

  static std::optional<TimeAndNumber> parse(std::string_view text) {
    TimeAndNumber read;
    const char* end = text.data() + text.size();
    const char* dash = std::from_chars(text.data(), end, read.at).ptr;
    if (dash != end) std::from_chars(dash + 1, end, read.number);
    if (read.str() != text || read.at > max_integer || read.number > max_integer) return std::nullopt;
    return read;
  }
};

/// A string that is one of `names`, which are those of the enum's values in their order.
template <class Enum, std::size_t count>
std::optional<Enum> choice_field(Fields& in, std::string_view field, const std::array<std::string_view, count>& names) {
  const std::optional<std::string> given = in.string(field, in.limits().frame_bytes);
  if (!given) return std::nullopt;
  const auto* found = std::ranges::find(names, *given);
  if (found != names.end()) return static_cast<Enum>(found - names.begin());
  std::string problem = "must be ";
  for (std::size_t index = 0; index < count; ++index) {
    if (index > 0) problem += index + 1 == count ? " or " : ", ";
    problem.append("\"").append(names.at(index)).append("\"");
  }
  in.refuse(ErrorCode::invalid, field, problem);
  return std::nullopt;
}

/// A short text that is shown on one line.
inline std::optional<std::string> label_field(Fields& in, std::string_view field, std::uint64_t max_bytes) {
  std::optional<std::string> read = in.string(field, max_bytes);
  if (read && (read->empty() || has_control_character(*read))) {
    in.refuse(ErrorCode::invalid, field, "may not be empty or hold control characters");
  }
  return read;
}

}  // namespace bida::protocol
