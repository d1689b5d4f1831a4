#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace bida::protocol {

/// Sixteen bytes, which the compiler compares with a number all at once. Those from 0x80 on are negative.
using Bytes = signed char __attribute__((vector_size(16)));

/// How many bytes at the front of `text` certainly hold none that `matches`: all of them, or else fewer than 16 short
/// of the first match. `matches` takes Bytes and gives a comparison of them.
template <class Matches>
std::size_t length_without(std::string_view text, Matches matches) {
  const auto any_in = [&](const void* bytes) {
    Bytes block;
    std::memcpy(&block, bytes, sizeof block);
    const auto found = matches(block);
    std::array<std::uint64_t, 2> halves{};
    std::memcpy(halves.data(), &found, sizeof halves);
    return (halves[0] | halves[1]) != 0;
  };
  if (text.empty()) return 0;
  if (text.size() < sizeof(Bytes)) {
    std::array<char, sizeof(Bytes)> padded{};
    padded.fill(text[0]);
    std::memcpy(padded.data(), text.data(), text.size());
    return any_in(padded.data()) ? 0 : text.size();
  }
  const std::size_t last_block = text.size() - sizeof(Bytes);
  std::size_t length = 0;
  for (; length < last_block; length += sizeof(Bytes)) {
    if (any_in(text.data() + length)) return length;
  }
  return any_in(text.data() + last_block) ? length : text.size();
}

}  // namespace bida::protocol
