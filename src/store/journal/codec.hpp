#pragma once

// How records are laid out on disk: their fields in a fixed order, numbers as varints, strings with their length
// first. Any change to it needs a new format version.

#include <endian.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "model/records.hpp"
#include "protocol/append.hpp"

namespace bida::store {

[[noreturn]] void fail_damaged(std::string_view what);

inline constexpr unsigned varint_bits = 7;
inline constexpr std::uint64_t varint_more = 0x80;

/// A number in seven bits to a byte, lowest first, as a part for protocol::append_all().
class Varint {
 public:
  explicit Varint(std::uint64_t value) : size_(static_cast<std::size_t>(write(bytes_.data(), value) - bytes_.data())) {}
  explicit operator std::string_view() const { return {bytes_.data(), size_}; }

  static constexpr std::size_t max_bytes = 10;
  /// Gives the end of what it wrote.
  static char* write(char* out, std::uint64_t value) {
    for (; value >= varint_more; value >>= varint_bits) *out++ = static_cast<char>(value | varint_more);
    *out++ = static_cast<char>(value);
    return out;
  }

 private:
  std::array<char, max_bytes> bytes_{};
  std::size_t size_;
};

inline void append_sized(std::string& out, std::string_view bytes) {
  protocol::append_all(out, Varint(bytes.size()), bytes);
}

/// Eight bytes, most significant first, so that keys sort as their numbers do.
inline std::string ordered(std::uint64_t number) {
  number = htobe64(number);
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

/// Takes values off the front of stored bytes. It throws Failure on bytes that are not what it expects.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  std::string_view sized() { return take(varint()); }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) fail_damaged("a record is cut short");
    const std::string_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < Varint::max_bytes * varint_bits; shift += varint_bits) {
      const std::uint64_t byte = static_cast<unsigned char>(take(1)[0]);
      value |= (byte & (varint_more - 1)) << shift;
      if (byte < varint_more) return value;
    }
    fail_damaged("a number is too long");
  }

  std::uint64_t ordered() {
    std::uint64_t number = 0;
    std::memcpy(&number, take(sizeof number).data(), sizeof number);
    return be64toh(number);
  }

 private:
  std::string_view rest_;
};

/// For the records of model/records.hpp. Fields that stand in a record's key (an event's `pos`, a message's `seq`, a
/// member's or a deletion's `user`) are left out. The bytes are valid until this thread encodes again.
template <class Record>
std::string_view encode(const Record& record);
template <class Record>
Record decode(std::string_view bytes);

}  // namespace bida::store
