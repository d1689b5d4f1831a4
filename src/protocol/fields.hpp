#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/error.hpp"
#include "protocol/json.hpp"
#include "protocol/limits.hpp"
#include "protocol/names.hpp"

namespace bida::protocol {

/// Reads the fields of one frame. Each getter gives nothing for an absent or bad field and the first fault is kept, so
/// a parser reads straight through and asks finish() at the end. What it reads goes into the frame's canonical form.
class Fields {
 public:
  Fields(const Json& frame, const Limits& limits) : frame_(frame), limits_(limits) {}

  [[nodiscard]] const Limits& limits() const { return limits_; }

  /// The field as it is, known from now on but left out of the canonical form.
  const Json& raw(std::string_view name) {
    const Json& value = frame_[name];
    if (value.key().empty()) return value;
    const auto index = static_cast<std::size_t>(&value - frame_.items().data());
    if (index < tracked_fields) read_ |= std::uint64_t{1} << index;
    return value;
  }
  std::optional<std::string> string(std::string_view name, std::uint64_t max_bytes);
  std::optional<std::uint64_t> integer(std::string_view name);
  std::optional<bool> boolean(std::string_view name);
  /// A user or group id: a string, or an integer that stands for its decimal string.
  std::optional<std::string> id(std::string_view name);
  /// At most `max_count` ids, without repeats.
  std::optional<std::vector<std::string>> ids(std::string_view name, std::uint64_t max_count);
  std::optional<ChatName> chat(std::string_view name);
  /// An app's JSON object, as compact text.
  std::optional<std::string> data(std::string_view name);
  /// An object whose keys are not known in advance. The caller checks what is in it.
  const Json* map(std::string_view name);
  /// An array of at most `max_count` objects. `read` is given the fields of each.
  void objects(std::string_view name, std::uint64_t max_count, const std::function<void(Fields&)>& read);
  /// `limit`: at least 1, and cut down to the largest page.
  std::uint64_t page_limit(std::uint64_t fallback);

  /// Reads a field that must be there: `required(&Fields::chat, "chat")`.
  template <class T, class... Bounds>
  T required(std::optional<T> (Fields::*read)(std::string_view, Bounds...), std::string_view name, Bounds... bounds) {
    std::optional<T> value = (this->*read)(name, bounds...);
    if (!value) refuse(ErrorCode::invalid, name, "is required");
    return value ? std::move(*value) : T();
  }

  /// Notes a fault: "`name` problem".
  void refuse(ErrorCode code, std::string_view name, std::string_view problem);
  /// Starts the canonical form afresh with `type`.
  void begin_canonical(std::string_view type);
  std::string take_canonical() { return std::string(canonical_.view()); }
  /// A field that nothing read, which is the likelier cause, or else the first fault.
  std::optional<Error> finish();

 private:
  static constexpr std::size_t tracked_fields = 64;

  /// The field if it is of that kind.
  const Json* find(std::string_view name, Json::Kind kind, std::string_view kind_name);
  std::optional<std::string> as_id(std::string_view name, const Json& value);
  void remember(std::string_view name, std::string_view value);

  const Json& frame_;
  const Limits& limits_;
  std::uint64_t read_ = 0;  ///< a bit for each of the frame's first fields; no request has more
  Buffer canonical_;
  std::optional<Error> error_;
};

/// `text` in backquotes for an error message, if it is short and printable enough to be repeated.
std::string mention(std::string_view text);

}  // namespace bida::protocol
