#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace bida::client {

/// A stream's text so far. It is always UTF-8, never ends in part of a character, and stays within its room.
class StreamText {
 public:
  explicit StreamText(std::size_t room_bytes = 0) : room_bytes_(room_bytes) {}

  const std::string& value() const { return value_; }
  /// Bytes that are not UTF-8 become U+FFFD. Returns false if not all of it fits, and then keeps what does.
  bool add(std::string_view bytes);
  /// No more will come, so a character that was begun becomes U+FFFD. Returns false if that does not fit.
  bool finish();

 private:
  bool append(std::string_view character);

  std::size_t room_bytes_;
  std::string value_;
  std::string begun_;  // The first bytes of the next character.
};

}  // namespace bida::client
