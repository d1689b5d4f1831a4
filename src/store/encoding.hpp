#pragma once

// Numbers and strings as stored bytes. Any change here needs a new format version.

#include <endian.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "protocol/buffer.hpp"
#include "store/failure.hpp"

namespace bida::store {

inline constexpr unsigned varint_bits = 7;
inline constexpr std::uint64_t varint_more = 0x80;
inline constexpr std::size_t varint_max_bytes = 10;

/// Seven bits to a byte, lowest first. These two give the end of what they wrote.
inline char* write_varint(char* out, std::uint64_t value) {
  for (; value >= varint_more; value >>= varint_bits) *out++ = static_cast<char>(value | varint_more);
  *out++ = static_cast<char>(value);
  return out;
}

inline char* write_sized(char* out, std::string_view bytes) {
  return protocol::Buffer::copy(write_varint(out, bytes.size()), bytes);
}

inline void append_varint(protocol::Buffer& out, std::uint64_t value) {
  out.wrote(write_varint(out.room(varint_max_bytes), value));
}

inline void append_sized(protocol::Buffer& out, std::string_view bytes) {
  out.wrote(write_sized(out.room(varint_max_bytes + bytes.size()), bytes));
}

/// Eight bytes, most significant first, so that keys sort as their numbers do.
inline std::string ordered(std::uint64_t number) {
  number = htobe64(number);
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

/// Takes values off the front of stored bytes. It throws Damaged on bytes that are not what it expects.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  [[nodiscard]] std::size_t left() const { return rest_.size(); }
  std::string_view sized() { return take(varint()); }
  std::string_view rest() { return take(left()); }

  /// Takes the next byte if it is this one.
  bool skip(std::uint8_t byte) {
    if (done() || static_cast<std::uint8_t>(rest_[0]) != byte) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) fail_damaged("a record is cut short");
    const std::string_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }

  [[gnu::always_inline]] std::uint64_t varint() {
    const bool one_byte = !rest_.empty() && static_cast<unsigned char>(rest_[0]) < varint_more;
    return one_byte ? static_cast<unsigned char>(take(1)[0]) : long_varint();
  }

  std::uint64_t ordered() {
    std::uint64_t number = 0;
    std::memcpy(&number, take(sizeof number).data(), sizeof number);
    return be64toh(number);
  }

 private:
  std::uint64_t long_varint() {
    std::uint64_t value = 0;
#pragma GCC unroll 10
    for (std::size_t i = 0; i < varint_max_bytes; ++i) {
      if (i == rest_.size()) break;
      const std::uint64_t byte = static_cast<unsigned char>(rest_[i]);
      value |= (byte & (varint_more - 1)) << (i * varint_bits);
      if (byte >= varint_more) continue;
      rest_.remove_prefix(i + 1);
      return value;
    }
    fail_damaged("a number is cut short or too long");
  }

  std::string_view rest_;
};

}  // namespace bida::store
