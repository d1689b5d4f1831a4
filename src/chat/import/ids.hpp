#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "chat/state.hpp"

namespace bida::chat {

/// A number that stands for `text` in this store alone.
std::uint64_t import_hash(State& state, std::string_view text);
/// An ImportedId::key.
std::string imported_key(State& state, std::string_view id, std::string_view from);
/// The keys of all authors' messages with that id lie from the first of these up to the second.
std::pair<std::string, std::string> imported_keys_of(std::string_view id);
/// The rows of the first few of those.
std::vector<ImportedId> find_imported(State& state, const ChatKey& chat, std::string_view id);
/// For a message that is dropped.
void forget_import(State& state, const ChatState& chat, const Message& message);

}  // namespace bida::chat
