// The writes that begin and end a streamed reply.
//
// An ending's id follows from the message's. So when a handler is repeated and writes the reply again, perhaps in other
// words, the server takes the first ending and refuses the second. The TypeScript SDK makes the same ids.
#pragma once

#include <string>
#include <vector>

#include "client/core/ledger.hpp"

namespace bida::client {

/// The id of the edit that completes the message, or of the recall of one that got no text.
std::string stream_end_id(const std::string& message_id);
/// The id of the edit that gives the message up. It differs, so that a later run can still complete the message.
std::string stream_cut_id(const std::string& message_id);

bool begins_stream(const OutboxEntry& entry);
bool ends_stream(const OutboxEntry& entry);
/// Whether this is an ending that must not be sent yet, because its message has no seq.
bool awaits_beginning(const OutboxEntry& entry);
/// For an ending: the id of its message.
std::string beginning_id_of(const OutboxEntry& ending);
/// Whether this is an ending whose `error` says only that an earlier run has ended the stream.
bool was_ended_before(const OutboxEntry& entry);
/// The message's endings that are in the outbox. One that completes it comes last.
std::vector<OutboxEntry> queued_endings(const Ledger& ledger, const std::string& message_id);

}  // namespace bida::client
