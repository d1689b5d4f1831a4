#include "client/core/tus.hpp"

#include <openssl/evp.h>

#include "chat/files/requests.hpp"

namespace bida::client::tus {
namespace {

HttpRequest request_of(std::string method, std::string path) {
  return {.method = std::move(method), .path = std::move(path), .headers = {{"Tus-Resumable", "1.0.0"}}};
}

std::string base64_of(const std::string& text) {
  const std::vector<unsigned char> bytes(text.begin(), text.end());
  std::vector<unsigned char> encoded((bytes.size() + 2) / 3 * 4 + 1);
  const int length = EVP_EncodeBlock(encoded.data(), bytes.data(), static_cast<int>(bytes.size()));
  return {encoded.begin(), encoded.begin() + length};
}

}  // namespace

HttpRequest create(const OutboxFile& file) {
  HttpRequest request = request_of("POST", std::string(protocol::files_path));
  request.headers["Upload-Length"] = std::to_string(file.size);
  request.headers["Upload-Metadata"] = "filename " + base64_of(file.name) + ",filetype " + base64_of(file.type);
  return request;
}

HttpRequest ask(const std::string& upload) {
  return request_of("HEAD", protocol::path_of_file(upload));
}

HttpRequest append(const std::string& upload, std::uint64_t offset, std::uint64_t bytes) {
  HttpRequest request = request_of("PATCH", protocol::path_of_file(upload));
  request.headers["Upload-Offset"] = std::to_string(offset);
  request.headers["Content-Type"] = "application/offset+octet-stream";
  request.body_bytes = bytes;
  return request;
}

HttpRequest terminate(const std::string& upload) {
  return request_of("DELETE", protocol::path_of_file(upload));
}

// Only the id is taken from `Location`, so that the token never goes to another address than the app has named.
std::string created_upload(const HttpAnswer& answer) {
  const std::string location = answer.header("location");
  const std::string id = location.substr(location.rfind('/') + 1);
  return answer.is_success() && protocol::is_file_id(id) ? id : std::string();
}

}  // namespace bida::client::tus
