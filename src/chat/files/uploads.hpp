#pragma once

// A file's row, from the creation of its upload to its erasure. The server's transfers and the job that sweeps files
// call these, since an upload is no request of the engine's.

#include <optional>
#include <string>

#include "chat/access.hpp"

namespace bida::chat {

/// Nothing if there is none, or it has expired.
std::optional<StoredFile> find_file(State& state, const std::string& id);
/// The same, if that user has uploaded it.
std::optional<StoredFile> find_upload(State& state, const std::string& user, const std::string& id);
protocol::FileFacts facts_of(State& state, const StoredFile& file);

/// For how many milliseconds the caller's daily amount has no room for a file of that size.
std::uint64_t wait_for_upload(State& state, const protocol::Limits& limits, const model::Caller& caller,
                              std::uint64_t size);
/// Charges the daily amount. `hash` is that of no bytes, as StoredFile::hash has it.
StoredFile create_upload(State& state, const protocol::Limits& limits, const model::Caller& caller,
                         const std::string& id, const protocol::FileFacts& facts, const std::string& hash);
/// Notes that so many bytes are durable now.
void advance_upload(State& state, const protocol::Limits& limits, StoredFile& file, std::uint64_t stored,
                    const std::string& hash);
/// Erases one that nothing holds, and gives most of its charge back.
void terminate_upload(State& state, const protocol::Limits& limits, const StoredFile& file);
/// Erases the file if it has expired, or sees to it that this is asked again when it will have.
void expire_upload(State& state, const std::string& id);

/// Erases the row of one that nothing holds, and has its bytes erased soon.
void erase_file(State& state, const StoredFile& file);
/// For `user.delete`: erases some of the user's uploads that nothing holds, and takes the user's name off others. True
/// if none is left.
bool disown_uploads(State& state, const std::string& user, std::size_t most);

}  // namespace bida::chat
