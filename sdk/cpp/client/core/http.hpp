// HTTP requests and answers as values. Files are the only thing that the SDK moves outside its WebSocket.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "bida/result.hpp"

namespace bida::client {

struct HttpRequest {
  std::string method{};
  std::string path{};  ///< Starts with /v1/. The path in the server's URL goes before it.
  std::string token{};
  std::map<std::string, std::string> headers{};
  std::uint64_t body_bytes = 0;
};

struct HttpAnswer {
  unsigned status = 0;
  std::map<std::string, std::string> headers{};  ///< By their names in lower case.
  std::string body{};

  bool is_success() const { return status >= 200 && status < 300; }
  /// Empty if there is none.
  std::string header(const std::string& name) const;
  std::optional<std::uint64_t> number(const std::string& name) const;
};

/// A request that the uploader wants made. Its body is part of a copy in the outbox.
struct UploadCall {
  std::uint64_t number = 0;
  HttpRequest request{};
  std::string copy{};
  std::uint64_t offset = 0;
};

/// Why an HTTP call has not succeeded, and what the client can do about that.
struct Setback {
  enum class Remedy { none, wait, new_token };

  Remedy remedy = Remedy::none;
  Error error{};
  std::int64_t retry_after_ms = 0;  ///< The least wait that the server has asked for.
};

/// For a call that has got no answer, or one that it cannot use.
Setback setback_of(const Result<HttpAnswer>& answer);

}  // namespace bida::client
