#include "chat/idempotency/request_hash.hpp"

#include <sodium/crypto_shorthash_siphash24.h>

namespace bida::chat {

// OpenSSL has the same SipHash, but spends as long again on looking up its parameters.
RequestHash hash_request(std::string_view key, std::string_view canonical) {
  static_assert(sizeof(RequestHash) == crypto_shorthash_siphashx24_BYTES);
  protocol::invariant(key.size() == crypto_shorthash_siphashx24_KEYBYTES, "a store's hash key has 16 bytes");
  RequestHash hash{};
  crypto_shorthash_siphashx24(reinterpret_cast<unsigned char*>(hash.data()),
                              reinterpret_cast<const unsigned char*>(canonical.data()), canonical.size(),
                              reinterpret_cast<const unsigned char*>(key.data()));
  return hash;
}

}  // namespace bida::chat
