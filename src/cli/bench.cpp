#include <algorithm>
#include <cstdio>

#include "bench/checker.hpp"
#include "bench/workloads.hpp"
#include "cli/commands.hpp"
#include "cli/server_flags.hpp"
#include "cli/text.hpp"
#include "client/transport/endpoint.hpp"
#include "server/clock.hpp"
#include "server/tokens.hpp"

namespace bida::cli {
namespace {

constexpr std::uint64_t a_great_many = 1'000'000'000;
constexpr std::uint64_t bench_token_ms = std::chrono::milliseconds(std::chrono::hours(24)).count();
constexpr std::uint64_t default_backlog = 100'000;
constexpr std::string_view bench_epilogue = R"(Workloads:
  chat      Pairs of users send to each other
  group     Groups of --group-size, all online, in which --senders write
  spread    Admin connections send for --population users who are away
  idle      Connections that only ping
  backlog   Sends --messages to a user who is away
  catch-up  That user returns (give the same --prefix), while others chat
  sdk       The C++ SDK sends, then receives, --messages

It fails if a message is lost, doubled or reordered. It makes its own tokens, so it needs the server's secret, and
what it sends stays stored: use a scratch server, started with --rate-limit 0.

Example:
  bida bench chat --users 1000 --duration 10s
)";

class BenchCommand final : public Command {
 public:
  void describe(Flags& flags) override {
    const protocol::Limits limits;
    flags.positional("WORKLOAD", workload_, "See below; chat if left out");
    flags.list("url", "URL", urls_, "The server, or several nodes");
    server_.describe(flags);
    flags.integer("users", plan_.users, 2, a_great_many, "Connections");
    flags.integer("in-flight", plan_.in_flight, 1, limits.unanswered_requests, "Unanswered sends for each sender");
    flags.integer("rate", plan_.rate, 0, a_great_many,
                  "Messages a second in all, on a schedule; 0 is as fast as answered");
    flags.integer("bytes", plan_.text_bytes, bench::Stamp::min_text_bytes, limits.content_bytes, "Size of each text");
    flags.duration("duration", plan_.duration, "How long to measure");
    flags.duration("warmup", plan_.warmup, "How long to run before that", {});
    flags.integer("messages", plan_.messages, 0, a_great_many, "Send this many, instead of for a duration");
    flags.integer("group-size", group_size_, 3, limits.group_members, "Members of each group");
    flags.integer("senders", senders_, 1, limits.group_members, "Writers in each group");
    flags.integer("population", population_, 2, a_great_many, "Users for spread");
    flags.toggle("random-ids", target_.random_ids, "Use random request ids, not UUIDv7");
    flags.text("prefix", "NAME", target_.prefix, "Starts the users' ids; new on each run if left out");
    flags.integer("server-pid", server_pid_, 0, a_great_many, "Also report this process's CPU and memory");
    flags.toggle("json", json_, "Print the figures as JSON");
  }

  Exit run() override {
    set_up_target();
    plan_.server_pid = static_cast<std::int64_t>(server_pid_);
    const bench::Report report = run_workload();
    std::fputs((json_ ? report.json() : report.table()).c_str(), stdout);
    return Exit::ok;
  }

 private:
  void set_up_target() {
    if (urls_.empty()) urls_.emplace_back("ws://127.0.0.1:7420");
    for (const std::string& url : urls_) {
      const auto endpoint = client::parse_endpoint(url);
      if (!endpoint) throw_usage("--url: " + endpoint.error().message);
      if (endpoint->trust) throw_usage("--url: bench does not speak TLS; give it a ws:// address");
      target_.endpoints.push_back({endpoint->host, endpoint->port, url});
    }
    const std::uint64_t now_ms = server::read_clock().unix_ms;
    target_.prefix_may_be_used = !target_.prefix.empty();
    if (target_.prefix.empty()) target_.prefix = "b" + std::to_string(now_ms % a_great_many);
    if (target_.prefix.find_first_of("\"\\") != std::string::npos) {
      throw_usage("--prefix may hold no quote or backslash");
    }
    target_.make_token = [tokens = server::Tokens(server_.existing_secret()), now_ms](const std::string& user,
                                                                                      bool admin) {
      return tokens.make({user, admin}, now_ms, now_ms + bench_token_ms);
    };
  }

  bench::Report run_workload() {
    if (workload_ == "group") {
      plan_.chat_size = group_size_;
      plan_.senders_per_chat = std::min(senders_, group_size_);
    }
    if (workload_ == "chat" || workload_ == "group") {
      if (plan_.users % plan_.chat_size != 0) {
        throw_usage("--users must be a multiple of " + std::to_string(plan_.chat_size));
      }
      return workload_ == "chat" ? run_chat(target_, plan_) : run_groups(target_, plan_);
    }
    if (workload_ == "spread") return run_spread(target_, plan_, population_);
    if (workload_ == "idle") return run_idle(target_, plan_);
    if (plan_.messages == 0) plan_.messages = default_backlog;
    if (workload_ == "backlog") return run_backlog(target_, plan_);
    if (workload_ == "catch-up") return run_catch_up(target_, plan_);
    if (workload_ == "sdk") return run_sdk(target_, plan_);
    throw_usage("unknown workload " + mention(workload_) + "; see 'bida bench --help'");
  }

  std::string workload_ = "chat";
  std::vector<std::string> urls_;
  ServerFlags server_;
  bench::Target target_;
  bench::Plan plan_;
  std::uint64_t group_size_ = 500;
  std::uint64_t senders_ = 10;
  std::uint64_t population_ = 1'000'000;
  std::uint64_t server_pid_ = 0;
  bool json_ = false;
};

}  // namespace

const CommandType bench_command{make_command<BenchCommand>, "bench", "Measure a running server", bench_epilogue};

}  // namespace bida::cli
