#include "backup/copying.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>

#include "protocol/error.hpp"
#include "protocol/limits.hpp"

namespace bida::backup {
namespace {

/// A copy is synced after each part. A server on the same disk then never finds much ahead of its own next sync.
constexpr std::size_t part_bytes = 4 * protocol::mib;

}  // namespace

std::string sha256_of(const File& file, const std::stop_token& stop) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  protocol::invariant(EVP_DigestInit(hash.get(), EVP_sha256()) == 1, "OpenSSL has SHA-256");
  std::uint64_t offset = 0;
  for (std::string part; !(part = file.read(offset, part_bytes)).empty(); offset += part.size()) {
    fail_if_stopped(stop);
    EVP_DigestUpdate(hash.get(), part.data(), part.size());
  }
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  EVP_DigestFinal(hash.get(), digest.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

void copy_start(const File& file, const fs::path& target, std::uint64_t bytes, const std::stop_token& stop) {
  const File copy = File::create(target);
  for (std::uint64_t offset = 0; offset < bytes;) {
    fail_if_stopped(stop);
    const std::string part = file.read(offset, std::min<std::uint64_t>(part_bytes, bytes - offset));
    if (part.empty())
      throw std::runtime_error(fmt::format("{} is cut short after byte {}", file.path().string(), offset));
    copy.append(part);
    copy.sync();
    offset += part.size();
  }
}

void fail_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw std::runtime_error("interrupted; nothing was changed");
}

}  // namespace bida::backup
