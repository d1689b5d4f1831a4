// The requests of tus 1.0, by which files are uploaded. They have no token yet.
#pragma once

#include "client/core/http.hpp"
#include "client/core/store.hpp"

namespace bida::client::tus {

HttpRequest create(const OutboxFile& file);
/// Asks how many bytes the server has.
HttpRequest ask(const std::string& upload);
HttpRequest append(const std::string& upload, std::uint64_t offset, std::uint64_t bytes);
HttpRequest terminate(const std::string& upload);

/// The id in the answer to create(). Empty if it has none.
std::string created_upload(const HttpAnswer& answer);

}  // namespace bida::client::tus
