// libFuzzer's entry points for the target BIDA_FUZZ_TARGET. Changing bytes at random seldom leaves JSON whole, so half
// of the mutations move whole lines, or put one string or number of the input in another's place.

#include <random>

#include "fuzz/script.hpp"
#include "fuzz/targets.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

namespace {

using Pieces = std::vector<std::string_view>;

/// The strings and numbers that are not keys.
Pieces values_of(std::string_view text) {
  Pieces values;
  for (std::size_t at = 0; (at = text.find_first_of("\"0123456789", at)) < text.size();) {
    const bool quoted = text[at] == '"';
    const std::size_t stop = quoted ? text.find_first_of("\"\n", at + 1) : text.find_first_not_of("0123456789", at);
    const std::size_t end = std::min(stop, text.size() - 1) + (quoted || stop >= text.size() ? 1 : 0);
    if (text.substr(end, 1) != ":") values.push_back(text.substr(at, end - at));
    at = end;
  }
  return values;
}

/// `part` lies within `text`.
std::string with_other(std::string_view text, std::string_view part, std::string_view other) {
  return std::string(text).replace(part.data() - text.data(), part.size(), other);
}

/// Empty if the input has no such structure.
std::string mutate_structure(std::string_view text, std::minstd_rand& random) {
  constexpr unsigned kinds = 6;
  constexpr unsigned small_numbers = 12;
  const Pieces lines = bida::fuzz::lines_of(text);
  const Pieces values = values_of(text);
  if (lines.empty() || values.empty()) return {};
  const auto any = [&](const Pieces& pieces) { return pieces[random() % pieces.size()]; };
  const std::string_view line = any(lines);
  // clang-format off
  switch (random() % kinds) {
    case 0: return with_other(text, line, "");
    case 1: return with_other(text, line.substr(0, 1), any(lines).substr(0, 1));
    case 2: return with_other(text, any(values), std::to_string(random() % small_numbers));
    case 3: return with_other(text, any(values), any(values));
    default: return with_other(text, line.substr(0, 0), std::string(any(lines)) + "\n");
  }
  // clang-format on
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  bida::fuzz::BIDA_FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  std::minstd_rand random(seed);
  char* const text = reinterpret_cast<char*>(data);
  const std::string mutated = random() % 2 == 0 ? mutate_structure({text, size}, random) : "";
  return mutated.empty() ? LLVMFuzzerMutate(data, size, max_size) : mutated.copy(text, max_size);
}
