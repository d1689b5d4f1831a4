#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "cli/commands.hpp"
#include "cli/server_flags.hpp"
#include "cli/text.hpp"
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

/// `word` as a shell must be given it.
std::string shell_word(const std::string& word) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:=@";
  if (word.find_first_not_of(plain) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char c : printable(word)) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

/// This program, as it can be typed in the current folder.
std::string program_word() {
  const std::filesystem::path invoked = program_invocation_name;
  if (!invoked.has_parent_path()) return shell_word(invoked);
  const std::filesystem::path path = proximate(invoked);
  if (*path.begin() == "..") return shell_word(weakly_canonical(invoked));
  return shell_word(path.has_parent_path() ? path : "." / path);
}

class ServeCommand final : public Command {
 public:
  [[nodiscard]] About about() const override {
    return {"serve", "Run the server",
            "WebSocket and HTTP share the one port. SIGTERM or Ctrl-C answers what is under way, says bye to every\n"
            "client and stops.\n\n"
            "Example:\n  bida serve --data /var/lib/bida --listen 0.0.0.0:7420\n"};
  }

  void describe(Flags& flags) override {
    server_.describe(flags);
    const auto set_listen = [this](const std::string& value) {
      const auto address = server::Address::parse(value);
      if (!address) throw std::invalid_argument("expected IP:PORT, like 127.0.0.1:7420 or [::1]:7420");
      settings_.listen = *address;
    };
    flags.custom("listen", "IP:PORT", set_listen, "Where to listen; port 0 takes a free one").shown_default =
        settings_.listen.str();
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
  }

  Exit run() override {
    if (settings_.demo && !settings_.listen.is_loopback()) {
      throw CommandError(Exit::usage, "--demo lets anyone sign in, so --listen must be a loopback address");
    }
    if (!cluster_.postgres_url.empty() || !cluster_.nats_urls.empty()) settings_.cluster = checked_cluster();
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
    server::serve(settings_, [this](const server::Address& address) { print_next_steps(address); });
    return Exit::ok;
  }

 private:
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

  void print_next_steps(const server::Address& address) const {
    const std::string bida = program_word();
    const std::string url =
        address.str() == server::Address().str() ? "" : " --url " + shell_word("ws://" + address.str());
    const bool needs_folder = server_.secret.empty() && server_.data != ServerFlags::default_data;
    const std::string data = needs_folder ? " --data " + shell_word(server_.data) : "";
    std::string text = fmt::format("Bida is listening on http://{}\n\n", address.str());
    if (settings_.demo) text += "Open that address in a browser to chat, or to try to break it.\n";
    text += fmt::format(
        "To deliver a message, type this in another terminal, in this folder{3}:\n\n"
        "  {0} send user:bob 'Hello, Bob'{1} --token \"$({0} token alice{2})\"\n"
        "  {0} tail{1} --token \"$({0} token bob{2})\"\n\n",
        bida, url, data, server_.secret.empty() ? "" : ", with BIDA_SECRET set");
    std::fputs(text.c_str(), stdout);
    std::fflush(stdout);
  }

  static constexpr protocol::Limits default_limits{};

  ServerFlags server_;
  server::Settings settings_;
  server::Cluster cluster_;
  std::int64_t postgres_readers_ = static_cast<std::int64_t>(cluster_.readers);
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
