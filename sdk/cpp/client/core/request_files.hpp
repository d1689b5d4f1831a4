// What follows from the files of one request in the outbox.
//
// The stored frame never changes. Where it names a file to upload, it has the name of this device's copy, and the
// upload's id is put in that place on the way out.
#pragma once

#include <string>
#include <vector>

#include "client/core/store.hpp"

namespace bida::client {

bool has_copies(const OutboxEntry& entry);
std::uint64_t copied_bytes(const OutboxEntry& entry);
bool awaits_uploads(const OutboxEntry& entry);

/// Requests of one lane do not pass each other when one of them has files to upload. A chat's lane has its messages,
/// and the changes of the group, which decide who gets them. Profiles have a lane too. Other writes have none: "".
std::string lane_of(const OutboxEntry& entry);

/// The frame with the ids of the uploads that are finished.
std::string frame_to_send(const OutboxEntry& entry);
/// The frame with each copy's name replaced by a hash of its bytes, name and type. It is the same for a repeat.
std::string frame_by_content(const OutboxEntry& entry);

/// The key under which the store remembers uploads_of() the request after it has gone. It tells nothing of the content.
std::string past_uploads_key(const OutboxEntry& entry);
/// The ids of its copies' uploads.
std::vector<std::string> uploads_of(const OutboxEntry& entry);
/// Gives its copies the uploads that an earlier request with the same key has finished, if there are any.
void reuse_uploads(OutboxEntry& entry, const std::vector<std::string>& uploads);
/// The same files, about whose uploads the server is to be asked again.
std::vector<OutboxFile> with_uploads_in_doubt(std::vector<OutboxFile> files);

/// Completes the files of a message that was read from that request's frame. Their paths are the copies' bare names.
void describe_files(const OutboxEntry& entry, Message& message);

}  // namespace bida::client
