#include "cli/serve/flags.hpp"

#include "cli/text.hpp"
#include "server/http/cors.hpp"
#include "tls/context.hpp"

namespace bida::cli {
namespace {

server::Address checked_address(const std::string& value) {
  const auto address = server::Address::parse(value);
  if (!address) throw std::invalid_argument("expected IP:PORT, like 127.0.0.1:7420 or [::1]:7420");
  return *address;
}

std::string checked_origin(const std::string& value) {
  const auto origin = server::parse_origin(value);
  if (origin) return *origin;
  throw std::invalid_argument("expected *, or an origin like https://app.example.com with no path or wildcard");
}

/// As a mistake in the settings, after which systemd does not start the server again and again.
void check_identity(const std::string& certificate, const std::string& key) {
  try {
    tls::load_identity(certificate, key);
  } catch (const std::runtime_error& error) {
    throw_usage(printable(error.what()));
  }
}

}  // namespace

void NetworkFlags::describe(Flags& flags, server::Settings& settings) {
  const auto set_listen = [&](const std::string& value) { settings.listen = checked_address(value); };
  flags.custom("listen", "IP:PORT", set_listen, "Where to listen; port 0 takes a free one").shown_default =
      settings.listen.str();
  flags.text("tls-cert", "FILE", tls_certificate_,
             "Speak TLS, with this PEM certificate and the chain that follows it");
  flags.text("tls-key", "FILE", tls_key_, "The certificate's PEM private key");
  const auto allow = [&](const std::string& item) { settings.allowed_origins.push_back(checked_origin(item)); };
  flags.list("allow-origin", "ORIGIN", allow, "Let this origin's pages call the HTTP routes; several, or *");
  const auto set_metrics = [&](const std::string& value) { settings.metrics_listen = checked_address(value); };
  flags.custom("metrics-listen", "IP:PORT", set_metrics, "Serve Prometheus's /metrics here, with no TLS and no token");
}

void NetworkFlags::apply_to(server::Settings& settings) const {
  if (settings.demo && !settings.listen.is_loopback()) {
    throw_usage("--demo lets anyone sign in, so --listen must be a loopback address");
  }
  if (tls_certificate_.empty() != tls_key_.empty()) {
    throw_usage("TLS needs both --tls-cert and --tls-key");
  }
  if (tls_key_.empty()) return;
  check_identity(tls_certificate_, tls_key_);
  settings.tls = {tls_certificate_, tls_key_};
}

}  // namespace bida::cli
