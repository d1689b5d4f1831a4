#include "bench/checker.hpp"
#include "bench/workloads.hpp"
#include "protocol/limits.hpp"

namespace bida::bench {
namespace {

/// The other user of the first pair.
constexpr std::size_t backlog_reader = 1;
constexpr std::size_t live_users = 20;
constexpr std::uint64_t live_rate = 1000;

struct BacklogCheck final : Observer {
  std::size_t text_bytes = 0;
  std::uint64_t received = 0;

  void on_received(std::size_t /*user*/, std::string_view text) override {
    check_next(received, Stamp::read(text, text_bytes));
  }
};

}  // namespace

Report run_backlog(const Target& target, Plan plan) {
  const protocol::Limits limits;
  plan.users = 1;
  plan.chat_size = 1;
  plan.senders_per_chat = 1;
  plan.rate = 0;
  plan.in_flight = std::min(limits.unanswered_requests, limits.unanswered_bytes / 2 / plan.text_bytes);
  return run_chat(target, plan);
}

Report run_catch_up(const Target& target, const Plan& plan) {
  Target others = target;
  others.prefix += "-live";
  Loop loop;
  Load live(loop, {.users = live_users, .text_bytes = plan.text_bytes, .rate = live_rate}, others.pairs());
  BacklogCheck check;
  check.text_bytes = plan.text_bytes;
  BidaWire::Setup setup = target.setup(backlog_reader, "");
  setup.after = BidaWire::oldest;

  live.start();
  const Clock::time_point began = Clock::now();
  const BidaWire reader(loop, setup, backlog_reader, check);
  wait_for_all([&] { return plan.messages - std::min(plan.messages, check.received); }, [&] { live.turn(); });
  const double seconds = std::chrono::duration<double>(Clock::now() - began).count();
  Report report;
  report.add("events", "events", static_cast<double>(check.received));
  report.add("eventsPerSecond", "events a second", static_cast<double>(check.received) / seconds);
  live.drain();
  report.add_latency(live.latency());
  return report;
}

}  // namespace bida::bench
