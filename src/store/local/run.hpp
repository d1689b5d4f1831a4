#pragma once

// A run is consecutive entries of a log, each a key and a value. Neighbours differ little, so both are stored as the
// number of bytes that they share with the one before, and then the rest. The first shares nothing, so runs that are
// laid end to end make a run.

#include <string_view>

#include "protocol/buffer.hpp"
#include "store/encoding.hpp"

namespace bida::store {

/// Reading one entry walks its run, so runs end once they are this long.
inline constexpr std::size_t run_bytes = 1024;

class RunWriter {
 public:
  /// Both must stay in place until the run has been taken.
  void add(std::string_view key, std::string_view value);
  void clear();

  [[nodiscard]] std::string_view bytes() const { return bytes_.view(); }
  [[nodiscard]] std::string_view last_key() const { return key_; }

 private:
  protocol::Buffer bytes_;
  std::string_view key_;
  std::string_view value_;
};

class RunReader {
 public:
  explicit RunReader(std::string_view run) : in_(run) {}

  /// Moves to the next entry, if there is one.
  bool next() {
    if (in_.done()) return false;
    follow(key_);
    follow(value_);
    return true;
  }

  [[nodiscard]] std::string_view key() const { return key_.view(); }
  [[nodiscard]] std::string_view value() const { return value_.view(); }

  static std::string_view first_key_of(std::string_view run);

 private:
  [[gnu::always_inline]] void follow(protocol::Buffer& part) {
    const std::uint64_t shared = in_.varint();
    if (shared > part.size()) fail_damaged("an entry shares more than the one before it has");
    part.cut(shared);
    part.append(in_.sized());
  }

  Decoder in_;
  protocol::Buffer key_;
  protocol::Buffer value_;
};

}  // namespace bida::store
