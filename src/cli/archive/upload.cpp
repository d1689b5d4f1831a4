#include "cli/archive/upload.hpp"

#include "client/core/tus.hpp"
#include "files/file.hpp"

namespace bida::cli::archive {
namespace {

/// The request that creates an upload carries this much of it, which is all of most files.
constexpr std::uint64_t first_part_bytes = 4 * protocol::mib;

client::HttpRequest creation_of(const LocalFile& file) {
  client::OutboxFile facts;
  facts.name = file.name;
  facts.type = file.type;
  facts.size = file.size;
  client::HttpRequest request = client::tus::create(facts);
  request.headers["Content-Type"] = "application/offset+octet-stream";
  request.body_bytes = std::min(file.size, first_part_bytes);
  return request;
}

Result<client::HttpAnswer> call_with_body(Remote& remote, client::HttpRequest request, const files::File& body,
                                          std::uint64_t start) {
  request.token = remote.flags().token();
  const auto read = [&](std::uint64_t offset, std::size_t bytes) {
    std::string part = body.read(start + offset, bytes);
    if (part.empty()) throw std::runtime_error(body.path().string() + " has become shorter during the import");
    return part;
  };
  return client::http_call(remote.flags().endpoint(), request, {.read = read}, {.stop = remote.stop().token()});
}

}  // namespace

Result<std::string> upload(Remote& remote, const fs::path& path, const LocalFile& file) {
  const files::File body = files::File::open(path);
  Patience patience(remote);
  std::string id;
  std::uint64_t stored = 0;
  bool is_sure_of_offset = true;
  while (id.empty() || stored < file.size) {
    client::HttpRequest request = creation_of(file);
    if (!id.empty()) {
      request = is_sure_of_offset ? client::tus::append(id, stored, file.size - stored) : client::tus::ask(id);
    }
    const Result<client::HttpAnswer> answer = call_with_body(remote, std::move(request), body, stored);
    throw_if_stopped(remote.stop());

    is_sure_of_offset = answer && answer->is_success() && answer->number("upload-offset");
    if (is_sure_of_offset) {
      if (id.empty()) id = client::tus::created_upload(*answer);
      if (id.empty()) return Error{"network", "the server's answer to an upload names no file"};
      const std::uint64_t offset = answer->number("upload-offset").value_or(0);
      if (offset > stored) patience.note_progress();
      stored = offset;
      continue;
    }
    const client::Setback setback = client::setback_of(answer);
    if (setback.remedy == client::Setback::Remedy::none) return setback.error;
    const bool is_shut_out =
        setback.remedy == client::Setback::Remedy::new_token && setback.error.code != "token_expired";
    if (is_shut_out) fail_with(setback.error);
    patience.wait_after(setback.error, std::chrono::milliseconds(setback.retry_after_ms));
  }
  return id;
}

}  // namespace bida::cli::archive
