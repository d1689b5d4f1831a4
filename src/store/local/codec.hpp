#pragma once

// How records are laid out on disk: their fields in a fixed order, numbers as varints, strings with their length
// first. Any change to it needs a new format version.

#include <endian.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "model/records.hpp"
#include "protocol/buffer.hpp"

namespace bida::store {

[[noreturn]] void fail_damaged(std::string_view what);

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
  std::uint64_t long_varint();

  std::string_view rest_;
};

/// For the records of model/records.hpp. Fields that stand in a record's key (an event's `pos`, a message's `seq`, a
/// member's or a deletion's `user`) are left out. The bytes are valid until this thread encodes again.
template <class Record>
std::string_view encode(const Record& record);
/// `record` is a new one.
template <class Record>
void decode_into(Record& record, std::string_view bytes);

template <class Record>
Record decode(std::string_view bytes) {
  Record record;
  decode_into(record, bytes);
  return record;
}

/// Decodes an inbox's events in turn. Neighbours mostly differ only in their last fields, and it skips the others.
class EventDecoder {
 public:
  /// The bytes have changed since the last decode(), but for this many at their start.
  void keep_only(std::size_t bytes) {
    if (bytes < heading_bytes_) heading_bytes_ = 0;
  }
  /// Valid until the next call.
  const model::Event& decode(std::uint64_t pos, std::string_view bytes);

 private:
  model::Event event_;
  std::size_t heading_bytes_ = 0;  ///< 0 unless event_ has their fields
};

}  // namespace bida::store
