#include "chat/request_hash.hpp"

#include <openssl/evp.h>

#include <memory>

namespace bida::chat {
namespace {

using MacContext = std::unique_ptr<EVP_MAC_CTX, decltype(&EVP_MAC_CTX_free)>;

MacContext new_siphash() {
  const std::unique_ptr<EVP_MAC, decltype(&EVP_MAC_free)> mac(EVP_MAC_fetch(nullptr, "SIPHASH", nullptr), EVP_MAC_free);
  protocol::invariant(mac != nullptr, "OpenSSL has SipHash");
  return {EVP_MAC_CTX_new(mac.get()), EVP_MAC_CTX_free};
}

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

}  // namespace

model::RequestHash hash_request(std::string_view key, std::string_view canonical) {
  thread_local const MacContext context = new_siphash();
  model::RequestHash hash{};
  std::size_t size = 0;
  const bool made =
      EVP_MAC_init(context.get(), bytes_of(key), key.size(), nullptr) == 1 &&
      EVP_MAC_update(context.get(), bytes_of(canonical), canonical.size()) == 1 &&
      EVP_MAC_final(context.get(), reinterpret_cast<unsigned char*>(hash.data()), &size, hash.size()) == 1;
  protocol::invariant(made && size == hash.size(), "OpenSSL hashes a request");
  return hash;
}

}  // namespace bida::chat
