#pragma once

// Appending several parts to a string at once. Each std::string::append checks for room and ends the string again,
// which for a frame's many short parts costs more than the copying.

#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace bida::protocol {

template <class... Parts>
void append_all(std::string& out, const Parts&... parts) {
  const std::size_t start = out.size();
  out.append((std::string_view(parts).size() + ...), '\0');
  char* at = out.data() + start;
  const auto copy = [&at](std::string_view part) {
    if (!part.empty()) std::memcpy(at, part.data(), part.size());
    at += part.size();
  };
  (copy(std::string_view(parts)), ...);
}

/// A number's decimal digits, as a part.
class Digits {
 public:
  explicit Digits(std::uint64_t number)
      : size_(static_cast<std::size_t>(std::to_chars(digits_.begin(), digits_.end(), number).ptr - digits_.data())) {}
  explicit operator std::string_view() const { return {digits_.data(), size_}; }

 private:
  std::array<char, 20> digits_{};
  std::size_t size_;
};

}  // namespace bida::protocol
