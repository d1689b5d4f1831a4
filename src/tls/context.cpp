#include "tls/context.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <ctime>
#include <stdexcept>
#include <system_error>

namespace bida::tls {
namespace {

Context new_context(const SSL_METHOD* method) {
  ERR_clear_error();
  Context context(SSL_CTX_new(method), SSL_CTX_free);
  if (!context) throw std::runtime_error("cannot set up TLS: " + take_openssl_error());
  if (SSL_CTX_get_min_proto_version(context.get()) < TLS1_2_VERSION) {
    SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  }
  // Renegotiation would let a write take bytes off the socket while a read waits for them.
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context.get(), SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_read_ahead(context.get(), 1);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  // OpenSSL would ask for a passphrase on the terminal, and wait.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return -1; });
  return context;
}

[[noreturn]] void refuse_file(const std::string& what, const std::filesystem::path& path, const std::string& expected) {
  const bool unreadable = ERR_SYSTEM_ERROR(ERR_peek_error());
  const std::string cause = take_openssl_error();
  throw std::runtime_error("cannot load " + what + " " + path.string() + ": " +
                           (unreadable ? cause : "expected " + expected + " (" + cause + ")"));
}

std::chrono::sys_seconds expiry_of(const X509* certificate) {
  std::tm time{};
  ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &time);
  return std::chrono::sys_seconds(std::chrono::seconds(timegm(&time)));
}

}  // namespace

Identity load_identity(const std::filesystem::path& certificate, const std::filesystem::path& key) {
  const Context context = new_context(TLS_server_method());
  // For TLS 1.2, only what 1.3 has kept: forward secrecy and authenticated encryption.
  SSL_CTX_set_cipher_list(context.get(), "ECDHE+AESGCM:ECDHE+CHACHA20");
  // The key comes first, so that a mismatch shows in the last step, and not as a fault of either file.
  if (SSL_CTX_use_PrivateKey_file(context.get(), key.c_str(), SSL_FILETYPE_PEM) != 1) {
    refuse_file("the TLS key", key, "a PEM private key without a passphrase");
  }
  if (SSL_CTX_use_certificate_chain_file(context.get(), certificate.c_str()) != 1) {
    refuse_file("the TLS certificate", certificate, "a PEM certificate, followed by its chain");
  }
  if (SSL_CTX_check_private_key(context.get()) != 1) {
    ERR_clear_error();
    throw std::runtime_error("the TLS key " + key.string() + " does not match the first certificate in " +
                             certificate.string());
  }
  return {context, expiry_of(SSL_CTX_get0_certificate(context.get()))};
}

Context load_trust(const std::filesystem::path& ca_file) {
  Context context = new_context(TLS_client_method());
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  // Whatever is trusted ends a chain, even if it is not a root.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context.get()), X509_V_FLAG_PARTIAL_CHAIN);
  if (ca_file.empty()) {
    SSL_CTX_set_default_verify_paths(context.get());
  } else if (SSL_CTX_load_verify_file(context.get(), ca_file.c_str()) != 1) {
    refuse_file("the CA file", ca_file, "PEM certificates");
  }
  return context;
}

std::string take_openssl_error() {
  const unsigned long error = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(error)) return std::generic_category().message(ERR_GET_REASON(error));
  const char* reason = ERR_reason_error_string(error);
  return reason != nullptr ? reason : "OpenSSL gives no reason";
}

}  // namespace bida::tls
