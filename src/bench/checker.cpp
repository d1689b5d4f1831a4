#include "bench/checker.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>

#include "protocol/json.hpp"

namespace bida::bench {
namespace {

constexpr std::string_view padding_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 .";
/// Of the other texts only the stamp and the length are checked, so that the generator keeps up.
constexpr std::uint64_t texts_per_comparison = 17;

}  // namespace

void Stamp::write(std::string& text, std::size_t bytes) const {
  const auto due_ns = static_cast<std::uint64_t>(due.time_since_epoch().count());
  text.clear();
  for (const std::uint64_t part : {sender, number, due_ns}) {
    protocol::append_integer(text, part);
    text += ' ';
  }
  // Padding that differs from text to text, so that compression flatters no store.
  const std::size_t start = text.size();
  text.resize(bytes);
  std::uint64_t noise = due_ns + number;
  for (char* letter = text.data() + start; letter < text.data() + bytes; ++letter) {
    noise = noise * 6364136223846793005U + 1;
    *letter = padding_letters[noise >> 58U];
  }
}

Stamp Stamp::read(std::string_view text, std::size_t bytes) {
  std::array<std::uint64_t, 3> parts{};
  const char* at = text.begin();
  for (std::uint64_t& part : parts) at = std::min(std::from_chars(at, text.end(), part).ptr + 1, text.end());
  const Stamp stamp{parts[0], parts[1], Clock::time_point(Clock::duration(parts[2]))};
  bool whole = text.size() == bytes;
  if (whole && stamp.number % texts_per_comparison == 0) {
    std::string sent;
    stamp.write(sent, bytes);
    whole = text == sent;
  }
  if (!whole) throw std::runtime_error("a message arrived changed, or from outside the benchmark");
  return stamp;
}

void check_next(std::uint64_t& expected, const Stamp& stamp) {
  if (stamp.number != expected) {
    throw std::runtime_error(fmt::format("a message was {}: number {} of sender {} came where {} was due",
                                         stamp.number < expected ? "doubled" : "lost or reordered", stamp.number,
                                         stamp.sender, expected));
  }
  ++expected;
}

void fail_lost(std::uint64_t missing) {
  throw std::runtime_error(
      fmt::format("{} answers or deliveries never came: they are lost, or the server is stuck", missing));
}

}  // namespace bida::bench
