#pragma once

// The requests of tus 1.0.

#include "server/files/transfer.hpp"
#include "server/files/uploads.hpp"

namespace bida::server {

inline constexpr std::string_view tus_version = "1.0.0";

/// The answer to OPTIONS.
Response describe_tus(const protocol::Limits& limits);

/// A POST if `id` is empty, and otherwise a PATCH, HEAD or DELETE. It refuses what is wrong with the head alone.
protocol::Result<std::shared_ptr<Transfer>, Response> make_tus_transfer(FileContext& context, Uploads& uploads,
                                                                        const FileCaller& caller,
                                                                        const FileRequest& request,
                                                                        const std::string& id);

}  // namespace bida::server
