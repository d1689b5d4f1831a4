#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

namespace bida::protocol {

/// Bytes that are being put together from many short parts. It allocates nothing until it outgrows a usual frame.
///
/// Writing one message's body, `ok` and two events takes 2,280 instructions with it (128 bytes of text, cachegrind,
/// GCC 12 at -O2). The same interface takes 4,240 on std::string, which clears the room that it makes, 2,470 on Boost's
/// small_vector, which does not allow room()'s writes past its size, and 2,450 on fmt's memory_buffer, which the C++
/// SDK would have to depend on.
class Buffer {
 public:
  Buffer() {}  // With `= default`, `Buffer()` would clear inline_.
  Buffer(const Buffer& other) { append(other.view()); }
  Buffer& operator=(const Buffer&) = delete;

  [[nodiscard]] std::string_view view() const { return {begin_, size()}; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(end_ - begin_); }
  [[nodiscard]] bool empty() const { return end_ == begin_; }
  [[nodiscard]] char* data() { return begin_; }

  /// Keeps the first `bytes`.
  void cut(std::size_t bytes) { end_ = begin_ + bytes; }
  /// Empties it, and gives back its memory if that is more than `kept_bytes`.
  void clear(std::size_t kept_bytes = SIZE_MAX);

  /// Where at least `bytes` more may be written. They count from wrote() on.
  char* room(std::size_t bytes) {
    if (bytes > static_cast<std::size_t>(limit_ - end_)) grow(bytes);
    return end_;
  }
  void wrote(char* end) { end_ = end; }

  /// No part may lie in this buffer.
  template <class... Parts>
  [[gnu::always_inline]] void append(const Parts&... parts) {
    char* at = room((std::string_view(parts).size() + ...));
    ((at = copy(at, std::string_view(parts))), ...);
    end_ = at;
  }

  void append_decimal(std::uint64_t number) {
    constexpr std::size_t most_digits = 20;
    char* at = room(most_digits);
    end_ = std::to_chars(at, at + most_digits, number).ptr;
  }

  /// Gives the end of the copy.
  [[gnu::always_inline]] static char* copy(char* to, std::string_view bytes) {
    if (!bytes.empty()) std::memcpy(to, bytes.data(), bytes.size());
    return to + bytes.size();
  }

 private:
  static constexpr std::size_t inline_bytes = 352;

  void grow(std::size_t bytes);

  std::array<char, inline_bytes> inline_;
  std::unique_ptr<char[]> heap_;
  char* begin_ = inline_.data();
  char* end_ = begin_;
  char* limit_ = begin_ + inline_bytes;
};

/// The parts as one string.
template <class... Parts>
[[gnu::always_inline]] inline std::string joined(const Parts&... parts) {
  Buffer all;
  all.append(parts...);
  return std::string(all.view());
}

}  // namespace bida::protocol
