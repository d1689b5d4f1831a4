#pragma once

#include "cli/archive/writer.hpp"

namespace bida::cli::archive {

/// Sends all that the spool holds, over several connections. If one of them fails, it stops the others through `stop`
/// and throws that failure.
void send_spool(ImportJob& job, Stop& stop);

/// Creates the chat if it is a group, and sends its messages, and then its members and settings.
void import_chat(ImportJob& job, Writer& writer, const SpooledChat& chat);

}  // namespace bida::cli::archive
