#include "blobs/running_hash.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <climits>

// OpenSSL 3.0's newer interface cannot give out a hash's state.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace bida::blobs {
namespace {

constexpr int hexadecimal = 16;
constexpr std::size_t mark_digits = 13;

}  // namespace

RunningHash::RunningHash() {
  SHA256_Init(&context_);
}

RunningHash::RunningHash(std::string_view state, std::uint64_t bytes) : RunningHash() {
  for (SHA_LONG& word : context_.h) {
    const std::string_view digits = state.substr(0, 2 * sizeof word);
    std::from_chars(digits.begin(), digits.end(), word, hexadecimal);
    state.remove_prefix(digits.size());
  }
  const std::uint64_t bits = (bytes - bytes % block_bytes) * CHAR_BIT;
  context_.Nl = static_cast<SHA_LONG>(bits);
  context_.Nh = static_cast<SHA_LONG>(bits >> (sizeof(SHA_LONG) * CHAR_BIT));
}

void RunningHash::add(std::string_view bytes) {
  SHA256_Update(&context_, bytes.data(), bytes.size());
}

std::string RunningHash::state() const {
  return fmt::format("{:08x}", fmt::join(context_.h, ""));
}

std::string RunningHash::digest() const {
  SHA256_CTX ending = context_;
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_Final(digest.data(), &ending);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::uint64_t RunningHash::mark() const {
  return std::stoull(digest().substr(0, mark_digits), nullptr, hexadecimal);
}

}  // namespace bida::blobs

#pragma GCC diagnostic pop
