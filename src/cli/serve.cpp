#include <algorithm>
#include <cstdio>

#include "cli/commands.hpp"
#include "cli/hook_flags.hpp"
#include "cli/log_flags.hpp"
#include "cli/next_steps.hpp"
#include "cli/server_flags.hpp"
#include "cli/text.hpp"
#include "server/cors.hpp"
#include "server/server.hpp"

namespace bida::cli {
namespace {

using std::chrono::milliseconds;

constexpr std::int64_t max_rate_limit = 10'000'000;
constexpr std::int64_t max_threads = 256;
constexpr std::int64_t max_postgres_readers = 16;
constexpr std::uint64_t burst_seconds = 10;
constexpr std::uint64_t pings_per_idle_timeout = 3;
constexpr milliseconds shortest_timeout(10);

server::Address checked_address(const std::string& value) {
  const auto address = server::Address::parse(value);
  if (!address) throw std::invalid_argument("expected IP:PORT, like 127.0.0.1:7420 or [::1]:7420");
  return *address;
}

/// Adds each of the origins that `list` has between commas.
void add_origins(std::string_view list, std::vector<std::string>& origins) {
  while (!list.empty()) {
    const std::string_view item = trim(take_until(list, ','));
    if (item.empty()) continue;
    const auto origin = server::parse_origin(item);
    if (!origin)
      throw std::invalid_argument("expected *, or an origin like https://app.example.com with no path or wildcard");
    origins.push_back(*origin);
  }
}

class ServeCommand final : public Command {
 public:
  [[nodiscard]] About about() const override {
    return {"serve", "Run the server",
            "WebSocket and HTTP share the one port. SIGTERM or Ctrl-C answers what is under way, says bye to every\n"
            "client and stops. SIGHUP reloads the TLS certificate and key.\n\n"
            "Example:\n  bida serve --data /var/lib/bida --listen 0.0.0.0:7420\n"};
  }

  void describe(Flags& flags) override {
    server_.describe(flags);
    const auto add_secret = [this](const std::string& value) {
      settings_.previous_secrets.push_back(checked_secret(value));
    };
    // Repeated, and never split at commas: a secret may hold them.
    flags
        .custom("previous-secret", "SECRET", add_secret,
                "Accept its tokens too, while changing the secret. Prefer BIDA_PREVIOUS_SECRET")
        .kind = Flag::Kind::list;
    describe_network(flags);
    flags.toggle("demo", settings_.demo, "Let anyone on this machine sign in to the web chat by name");
    flags.toggle("user-groups", settings_.engine.policy.user_groups, "Let users create groups, and not only admins");
    flags.integer("rate-limit", rate_limit_, 0, max_rate_limit, "Requests a second for each user; 0 is no limit");
    flags.duration("inbox-retention", settings_.engine.inbox_retention,
                   "How long a device may stay away and still catch up without reloading", shortest_timeout);
    flags.duration("ack-timeout", ack_timeout_, "Push again after this long without an ack", shortest_timeout);
    flags.duration("idle-timeout", idle_timeout_, "End a connection that is silent for this long", shortest_timeout);
    flags.duration("hello-timeout", settings_.hello_timeout, "End a connection that shows no token for this long",
                   shortest_timeout);
    flags.integer("threads", threads_, 0, max_threads, "Network threads; 0 is one for each core but one");
    flags.text("web-dir", "DIR", web_dir_, "Serve this folder at / in place of the built-in web chat");
    flags.text("postgres", "URL", cluster_.postgres_url,
               "Be a node of the cluster on this database, with no data folder. Prefer BIDA_POSTGRES for a password");
    flags.list("nats", "URL", cluster_.nats_urls, "The cluster's NATS server, or several that are joined");
    flags.integer("postgres-readers", postgres_readers_, 1, max_postgres_readers,
                  "Connections to PostgreSQL for reading; one more writes");
    hooks_.describe(flags);
    log_.describe(flags);
  }

  Exit run() override {
    if (settings_.demo && !settings_.listen.is_loopback()) {
      throw CommandError(Exit::usage, "--demo lets anyone sign in, so --listen must be a loopback address");
    }
    if (!cluster_.postgres_url.empty() || !cluster_.nats_urls.empty()) settings_.cluster = checked_cluster();
    if (tls_certificate_.empty() != tls_key_.empty())
      throw CommandError(Exit::usage, "TLS needs both --tls-cert and --tls-key");
    if (!tls_key_.empty()) settings_.tls = {tls_certificate_, tls_key_};
    hooks_.apply_to(settings_);
    settings_.data = server_.data;
    settings_.secret = server_.secret;
    settings_.web_dir = web_dir_;
    settings_.threads =
        threads_ > 0 ? static_cast<std::size_t>(threads_) : std::max<std::size_t>(server::usable_cores() - 1, 1);
    settings_.engine.policy.user_groups |= settings_.demo;
    protocol::Limits& limits = settings_.engine.policy.limits;
    limits.requests_per_second = static_cast<std::uint64_t>(rate_limit_);
    limits.request_burst = limits.requests_per_second * burst_seconds;
    limits.ack_timeout_ms = static_cast<std::uint64_t>(ack_timeout_.count());
    limits.idle_timeout_ms = static_cast<std::uint64_t>(idle_timeout_.count());
    limits.ping_interval_ms = limits.idle_timeout_ms / pings_per_idle_timeout;
    return serve();
  }

 private:
  void describe_network(Flags& flags) {
    const auto set_listen = [this](const std::string& value) { settings_.listen = checked_address(value); };
    flags.custom("listen", "IP:PORT", set_listen, "Where to listen; port 0 takes a free one").shown_default =
        settings_.listen.str();
    flags.text("tls-cert", "FILE", tls_certificate_,
               "Speak TLS, with this PEM certificate and the chain that follows it");
    flags.text("tls-key", "FILE", tls_key_, "The certificate's PEM private key");
    const auto allow = [this](const std::string& value) { add_origins(value, settings_.allowed_origins); };
    flags.custom("allow-origin", "ORIGIN", allow, "Let this origin's pages call the HTTP routes; several, or *").kind =
        Flag::Kind::list;
    const auto set_metrics = [this](const std::string& value) { settings_.metrics_listen = checked_address(value); };
    flags.custom("metrics-listen", "IP:PORT", set_metrics,
                 "Serve Prometheus's /metrics here, with no TLS and no token");
  }

  [[nodiscard]] Exit serve() const {
    log_.start_logging();
    try {
      server::serve(settings_, [this](const server::Addresses& addresses) { announce(addresses); });
    } catch (const std::exception& error) {
      if (!log_.json()) throw;
      server::log_error(error.what());
      return Exit::failure;
    }
    return Exit::ok;
  }

  [[nodiscard]] server::Cluster checked_cluster() const {
    if (cluster_.postgres_url.empty() || cluster_.nats_urls.empty()) {
      throw CommandError(Exit::usage, "a node of a cluster needs both --postgres and --nats");
    }
    if (server_.secret.empty()) {
      throw CommandError(Exit::usage,
                         "the nodes of a cluster need a shared secret; set BIDA_SECRET to the same on each");
    }
    for (const std::string& url : cluster_.nats_urls) {
      if (url.find("://") == std::string::npos || url.starts_with("nats://") || url.starts_with("tls://")) continue;
      throw CommandError(Exit::usage, "--nats: expected nats://HOST:PORT");
    }
    return {cluster_.postgres_url, cluster_.nats_urls, static_cast<std::size_t>(postgres_readers_)};
  }

  void announce(const server::Addresses& addresses) const {
    std::string text = listening_lines(settings_, addresses);
    if (!log_.json()) text += next_steps(settings_, addresses.clients);
    std::fputs(text.c_str(), stdout);
    std::fflush(stdout);
  }

  static constexpr protocol::Limits default_limits{};

  ServerFlags server_;
  HookFlags hooks_;
  LogFlags log_;
  server::Settings settings_;
  server::Cluster cluster_;
  std::int64_t postgres_readers_ = static_cast<std::int64_t>(cluster_.readers);
  std::string tls_certificate_;
  std::string tls_key_;
  std::string web_dir_;
  std::int64_t rate_limit_ = default_limits.requests_per_second;
  std::int64_t threads_ = 0;
  milliseconds ack_timeout_{default_limits.ack_timeout_ms};
  milliseconds idle_timeout_{default_limits.idle_timeout_ms};
};

}  // namespace

std::unique_ptr<Command> make_serve() {
  return std::make_unique<ServeCommand>();
}

}  // namespace bida::cli
