#pragma once

#include <openssl/sha.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace bida::blobs {

/// A SHA-256 that can be saved half way, and taken up by another process.
class RunningHash {
 public:
  /// A state covers whole blocks only, so it holds none of the hashed bytes themselves.
  static constexpr std::uint64_t block_bytes = SHA256_CBLOCK;

  RunningHash();
  /// Takes up the state() after `bytes` bytes. The last `bytes % block_bytes` of them must then be added again.
  RunningHash(std::string_view state, std::uint64_t bytes);

  void add(std::string_view bytes);
  /// These two are in hexadecimal.
  [[nodiscard]] std::string state() const;
  [[nodiscard]] std::string digest() const;
  /// The first 52 bits of digest(), which tell these bytes from others. A stored list's numbers can have no more.
  [[nodiscard]] std::uint64_t mark() const;

 private:
  SHA256_CTX context_{};
};

}  // namespace bida::blobs
