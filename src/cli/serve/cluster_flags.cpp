#include "cli/serve/flags.hpp"

namespace bida::cli {
namespace {

constexpr std::uint64_t max_postgres_readers = 16;

}  // namespace

void ClusterFlags::describe(Flags& flags) {
  flags.text("postgres", "URL", cluster_.postgres_url,
             "Be a node of the cluster on this database, with no data folder. Prefer BIDA_POSTGRES for a password");
  flags.list("nats", "URL", cluster_.nats_urls, "The cluster's NATS server, or several that are joined");
  flags.integer("postgres-readers", cluster_.readers, 1, max_postgres_readers,
                "Connections to PostgreSQL for reading; two more write");
}

void ClusterFlags::apply_to(server::Settings& settings) const {
  if (cluster_.postgres_url.empty() && cluster_.nats_urls.empty()) return;
  if (cluster_.postgres_url.empty() || cluster_.nats_urls.empty()) {
    throw_usage("a node of a cluster needs both --postgres and --nats");
  }
  if (settings.secret.empty()) {
    throw_usage("the nodes of a cluster need a shared secret; set BIDA_SECRET to the same on each");
  }
  for (const std::string& url : cluster_.nats_urls) {
    if (url.find("://") == std::string::npos || url.starts_with("nats://") || url.starts_with("tls://")) continue;
    throw_usage("--nats: expected nats://HOST:PORT or tls://HOST:PORT");
  }
  settings.cluster = cluster_;
}

}  // namespace bida::cli
