#pragma once

// Steps through text that is known to be UTF-8.

#include <unicode/utf8.h>

#include <cstdint>
#include <string_view>

namespace bida::chat {

struct Character {
  UChar32 code = 0;
  std::string_view bytes;
};

/// Takes it off the front of `text`, which is not empty.
inline Character take_character(std::string_view& text) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  std::size_t size = 0;
  UChar32 code = 0;
  U8_NEXT_OR_FFFD(bytes, size, text.size(), code);
  const Character taken{code, text.substr(0, size)};
  text.remove_prefix(size);
  return taken;
}

/// Where the character starts that holds the byte at `offset`.
inline std::size_t start_of_character(std::string_view text, std::size_t offset) {
  while (offset > 0 && U8_IS_TRAIL(text[offset])) --offset;
  return offset;
}

}  // namespace bida::chat
