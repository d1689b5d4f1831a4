#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "server/http/response.hpp"

namespace bida::server {

/// The head of a request under /v1/files. It is valid only while its Transfer is made.
struct FileRequest {
  std::string_view method;
  std::string_view path;
  std::string_view query;
  std::function<std::string_view(std::string_view name)> header;  ///< empty for one that is absent
  std::optional<std::uint64_t> body_bytes;                        ///< nothing for a body that comes in chunks
};

/// One request under /v1/files, without a socket. Its functions wait for disks and networks, so FileThreads run them,
/// one at a time. They throw std::runtime_error if one of those fails, and only close() may follow that.
class Transfer {
 public:
  virtual ~Transfer() = default;

  /// Gives the response, or nothing if the request's body is to be read first.
  virtual std::optional<Response> begin() = 0;
  /// Takes the body's next bytes, and gives the response if it is due. That is certain with the last bytes.
  virtual std::optional<Response> take(std::string_view /*bytes*/, bool /*are_last*/) { return std::nullopt; }
  /// The next part of a response whose `length` is more than its body.
  virtual std::string next_part() { return {}; }
  /// The last call, however the request has ended. It keeps what can be kept, and lets go of all else.
  virtual void close() {}
};

}  // namespace bida::server
