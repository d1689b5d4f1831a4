#pragma once

// tus's header `Upload-Metadata`: pairs of a key and a value in base64, joined by commas.

#include "chat/files/requests.hpp"

namespace bida::server {

/// The file's name and type, with their defaults. Its size is left at 0.
protocol::Result<protocol::FileFacts> parse_upload_metadata(std::string_view header, const protocol::Limits& limits);
std::string upload_metadata_of(const protocol::FileFacts& facts);

}  // namespace bida::server
