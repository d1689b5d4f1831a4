#pragma once

// How records are laid out on disk: their fields in a fixed order, numbers as varints, strings with their length
// first. Any change to it needs a new format version.

#include <cstdint>
#include <string>
#include <string_view>

#include "model/records.hpp"

namespace bida::store {

void append_varint(std::string& out, std::uint64_t value);
void append_sized(std::string& out, std::string_view bytes);
/// Eight bytes, most significant first, so that keys sort as their numbers do.
std::string ordered(std::uint64_t number);

/// Takes values off the front of stored bytes. It throws Failure on bytes that are not what it expects.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  std::uint64_t varint();
  std::uint64_t ordered();
  std::string_view sized() { return take(varint()); }
  std::string_view take(std::uint64_t count);

 private:
  std::string_view rest_;
};

[[noreturn]] void fail_damaged(std::string_view what);

/// For the records of model/records.hpp. Fields that stand in a record's key (an event's `pos`, a message's `seq`, a
/// member's or a deletion's `user`) are left out. The bytes are valid until this thread encodes again.
template <class Record>
std::string_view encode(const Record& record);
template <class Record>
Record decode(std::string_view bytes);

}  // namespace bida::store
