#pragma once

// What the bodies of webhooks and checks have in common.

#include <cstdint>
#include <string>
#include <string_view>

#include "protocol/json.hpp"
#include "protocol/names.hpp"

namespace bida::hooks {

/// `{type, timestamp, data}`, where `data` is a JSON object.
std::string payload(std::string_view type, std::uint64_t unix_ms, std::string_view data);

/// Writes `chat`, which is as `user` names it, and a direct chat's `users`.
void write_chat(protocol::ObjectWriter& data, const protocol::ChatName& chat, const std::string& user);

}  // namespace bida::hooks
