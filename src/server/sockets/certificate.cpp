#include "server/sockets/certificate.hpp"

#include <fmt/chrono.h>

#include "server/log.hpp"

namespace bida::server {
namespace {

bool has_expired(const tls::Identity& identity) {
  // In seconds: a certificate may last beyond the range of the clock's nanoseconds.
  return identity.expires < std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

std::string expiry_text(const tls::Identity& identity) {
  return fmt::format("{:%F %T} UTC", fmt::gmtime(identity.expires.time_since_epoch().count()));
}

}  // namespace

Certificate::Certificate(TlsFiles files)
    : files_(std::move(files)), identity_(tls::load_identity(files_.certificate, files_.key)) {}

tls::Identity Certificate::identity() const {
  const std::lock_guard lock(mutex_);
  return identity_;
}

void Certificate::reload() {
  try {
    tls::Identity fresh = tls::load_identity(files_.certificate, files_.key);
    if (has_expired(fresh)) throw std::runtime_error(files_.certificate.string() + " expired at " + expiry_text(fresh));
    const std::lock_guard lock(mutex_);
    identity_ = std::move(fresh);
  } catch (const std::runtime_error& error) {
    ++failed_reloads_;
    return log_error(std::string("keeping the old TLS certificate: ") + error.what());
  }
  log_info("reloaded the TLS certificate, which is valid until " + expiry_text(identity()));
}

void Certificate::log_expiry() const {
  const tls::Identity shown = identity();
  if (!has_expired(shown)) return log_info("the TLS certificate is valid until " + expiry_text(shown));
  log_error("the TLS certificate expired at " + expiry_text(shown) +
            ", so clients will refuse it; renew it and send SIGHUP");
}

void Certificate::show(Metrics& metrics) const {
  metrics.gauge("bida_tls_expiry_timestamp_seconds", "When the certificate in use expires, in Unix time.",
                [this] { return static_cast<double>(identity().expires.time_since_epoch().count()); });
  metrics.counter("bida_tls_reload_failures_total", "Reloads that kept the old certificate.",
                  reading_of(failed_reloads_));
}

}  // namespace bida::server
