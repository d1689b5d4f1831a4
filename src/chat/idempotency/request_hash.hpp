#pragma once

#include <string_view>

#include "chat/idempotency/tables.hpp"

namespace bida::chat {

/// SipHash-2-4 of a request's canonical form under the store's 16-byte key.
RequestHash hash_request(std::string_view key, std::string_view canonical);

}  // namespace bida::chat
