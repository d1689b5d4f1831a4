#pragma once

#include <string>

#include "chat/access.hpp"

namespace bida::chat {

/// Turns a user's acknowledgement of `pos` into `delivered` receipts: one for each chat and sender, however many
/// messages it covers. It takes a bounded step, and says whether it has reached `pos`.
///
/// User::acked_pos moves in the same commit as the receipts. So an acknowledgement that a crash loses is made up for
/// by the next one, or by the cursor in the device's next `hello`.
bool settle_ack(State& state, const Policy& policy, const std::string& user, std::uint64_t pos);

}  // namespace bida::chat
