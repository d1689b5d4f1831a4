#pragma once

// What the TLS connections of one side share. Failures are thrown as one line that names the file and the cause.

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>

struct ssl_ctx_st;

namespace bida::tls {

/// Any thread may start sessions from it. They keep it alive.
using Context = std::shared_ptr<ssl_ctx_st>;

/// What a server shows.
struct Identity {
  Context context;
  std::chrono::sys_seconds expires;
};

/// Both files are PEM: the certificate followed by its chain, and its key without a passphrase.
Identity load_identity(const std::filesystem::path& certificate, const std::filesystem::path& key);

/// For a client that trusts the certificates in this PEM file, or, given no file, the system's.
Context load_trust(const std::filesystem::path& ca_file);

/// The first cause that OpenSSL has noted on this thread. It forgets the others.
std::string take_openssl_error();

}  // namespace bida::tls
