#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "store/values.hpp"

namespace bida::chat {

/// The `type` of an event. It is written as its name, as in `event.type == "message"`, and a name that is not listed
/// here does not compile.
///
/// In a cluster that is being upgraded, a node also meets the types of a later release. It passes those on to devices
/// as they are, since delivering an event takes no more than its type's name and its fields.
class EventType {
 public:
  /// A data folder stores their places: add at the end.
  static constexpr auto names = std::to_array<std::string_view>({
      "message",
      "edited",
      "recalled",
      "reacted",
      "read",
      "delivered",
      "members",
      "group",
      "blocked",
      "muted",
      "invalidated",
      "updated",
      "filler",
      "profile",
  });

  constexpr EventType() = default;
  consteval EventType(const char* name) : number_(number_of(name)) {
    if (number_ == later_type) throw std::invalid_argument("add this type to EventType::names");
  }

  /// Throws store::Damaged on what cannot be the name of a type.
  static EventType named(std::string_view name) {
    EventType type;
    type.number_ = number_of(name);
    if (type.number_ != later_type) return type;
    const bool is_word = !name.empty() && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz._") == name.npos;
    if (!is_word || name.size() >= type.later_name_.size()) store::fail_unknown_value();
    name.copy(type.later_name_.data(), name.size());
    return type;
  }

  [[nodiscard]] std::string_view name() const { return number_ == later_type ? later_name_.data() : names.at(number_); }
  bool operator==(const EventType& other) const {
    return number_ == other.number_ && (number_ != later_type || later_name_ == other.later_name_);
  }

 private:
  friend struct store::Value<EventType>;

  static constexpr std::uint8_t later_type = 127;

  static constexpr std::uint8_t number_of(std::string_view name) {
    const auto* found = std::ranges::find(names, name);
    return found == names.end() ? later_type : static_cast<std::uint8_t>(found - names.begin());
  }

  std::uint8_t number_ = 0;
  std::array<char, 31> later_name_{};
};

}  // namespace bida::chat

template <>
struct bida::store::Value<bida::chat::EventType> {
  using EventType = chat::EventType;

  static constexpr auto type = Column::Type::text;
  static void write(protocol::Buffer& out, const EventType& value) {
    append_varint(out, value.number_);
    if (value.number_ == EventType::later_type) append_sized(out, value.name());
  }
  static void read(Decoder& in, EventType& value) {
    const std::uint64_t number = in.varint();
    if (number < EventType::names.size()) {
      value.number_ = static_cast<std::uint8_t>(number);
    } else if (number == EventType::later_type) {
      value = EventType::named(in.sized());
    } else {
      fail_unknown_value();
    }
  }
  static void to_cell(CellWriter& out, const EventType& value) { out.text(value.name()); }
  static void from_cell(CellReader& in, EventType& value) { value = EventType::named(in.text()); }
};
