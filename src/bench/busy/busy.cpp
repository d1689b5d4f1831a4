#include <fmt/format.h>

#include <algorithm>

#include "bench/admin.hpp"
#include "bench/busy/bystanders.hpp"
#include "bench/busy/kinds.hpp"
#include "bench/checker.hpp"
#include "bench/schedule.hpp"

namespace bida::bench {
namespace {

struct Tally {
  std::uint64_t answered = 0;
  std::uint64_t received = 0;  ///< messages, on all connections
  std::uint64_t ended = 0;     ///< connections that the server ended
};

/// A connection of the busy user's, or of a member who listens. The server may end it to protect the others.
class BusyDevice final : public Device {
 public:
  BusyDevice(Loop& loop, Setup setup, const Work& work, std::size_t index, Tally& tally)
      : Device(loop, std::move(setup)), work_(work), index_(index), tally_(tally) {}

  void start() {
    for (std::size_t i = 0; work_.request && i < work_.in_flight; ++i) ask_next();
  }
  [[nodiscard]] bool connecting() const { return !welcomed() && !ended_; }
  [[nodiscard]] bool caught_up() const { return work_.backlog != 0 && next_in_backlog_ == work_.backlog; }

 private:
  void ask_next() {
    if (work_.signal) signal(work_.signal(index_, asked_));
    ask(work_.request(index_, asked_));
    ++asked_;
  }

  void handle_answer() override {
    ++tally_.answered;
    ask_next();
  }

  void handle_text(std::string_view text) override {
    ++tally_.received;
    if (work_.backlog != 0) check_next(next_in_backlog_, Stamp::read(text, backlog_text_bytes));
  }

  void handle_loss(const std::string& /*cause*/) override {
    if (!ended_) ++tally_.ended;
    ended_ = true;
  }

  const Work& work_;
  std::size_t index_;
  Tally& tally_;
  std::uint64_t asked_ = 0;
  std::uint64_t next_in_backlog_ = 0;
  bool ended_ = false;
};

class BusyUser {
 public:
  /// Connects, unless connecting is the work.
  BusyUser(const Target& target, const Work& work) : target_(target), work_(work) {
    for (std::size_t user = 1; user <= work.online; ++user) {
      devices_.push_back(std::make_unique<BusyDevice>(loop_, target.setup(user, ""), work, 0, tally_));
    }
    for (std::size_t index = 0; index < work.connections && work.backlog == 0; ++index)
      devices_.push_back(connect(index));
    wait_for_all([&] { return std::ranges::count(devices_, true, &BusyDevice::connecting); },
                 [&] { loop_.turn(idle_turn); });
  }

  /// Works for that long, and then drops its connections with whatever they have asked.
  Tally run(std::chrono::milliseconds duration) {
    const Clock::time_point end = Clock::now() + duration;
    devices_.resize(work_.online + work_.connections);
    const auto own = std::span(devices_).subspan(work_.online);
    for (const auto& device : own) {
      if (device) device->start();
    }
    PingRota pings(std::max<std::size_t>(devices_.size(), 1));
    for (Clock::time_point now = Clock::now(); now < end; now = Clock::now()) {
      for (std::size_t index = 0; index < own.size(); ++index) {
        if (own[index] && !own[index]->caught_up()) continue;
        // Closed first, to stay within the user's limit on connections.
        own[index].reset();
        own[index] = connect(index);
      }
      if (const auto index = pings.take(now); index && !devices_.empty()) devices_[*index]->keep_alive();
      loop_.turn(idle_turn);
    }
    devices_.clear();
    return tally_;
  }

 private:
  std::unique_ptr<BusyDevice> connect(std::size_t index) {
    BidaWire::Setup setup = target_.setup(0, "");
    setup.endpoint = target_.endpoints[index % target_.endpoints.size()];
    if (work_.backlog != 0) setup.after = BidaWire::oldest;
    return std::make_unique<BusyDevice>(loop_, std::move(setup), work_, index, tally_);
  }

  const Target& target_;
  const Work& work_;
  Loop loop_;
  Tally tally_;
  std::vector<std::unique_ptr<BusyDevice>> devices_;  ///< the members who listen, then the user's own
};

/// Returns once each node has got past what the busy user left with it, as far as a client can tell.
void await_leftovers(const Target& target) {
  Target node = target;
  for (const Endpoint& endpoint : target.endpoints) {
    node.endpoints = {endpoint};
    Admin(node).ask(as_user(target.name_of(0), send_request("user:" + target.name_of(0), "Done.")));
  }
}

void add_waits(Report& row, const std::string& key, const std::string& label, const Histogram& waits) {
  row.add(key.empty() ? "p50Ms" : key + "P50Ms", label + " p50", waits.quantile_ms(0.5), 2);
  row.add(key.empty() ? "p99Ms" : key + "P99Ms", "p99", waits.quantile_ms(0.99), 2);
  row.add(key.empty() ? "maxMs" : key + "MaxMs", "max", waits.quantile_ms(1), 2);
}

Report row_of(std::string_view kind, const Bystanders::Waits& waits, const Tally& tally) {
  Report row;
  row.add_text("kind", "kind", std::string(kind));
  add_waits(row, "", "receive", waits.received);
  add_waits(row, "ok", "ok", waits.confirmed);
  add_waits(row, "query", "query", waits.queried);
  row.add("answered", "answered", static_cast<double>(tally.answered));
  row.add("received", "received", static_cast<double>(tally.received));
  row.add("ended", "ended", static_cast<double>(tally.ended));
  return row;
}

}  // namespace

Report run_busy(const Target& target, const Plan& plan, const BusyPlan& busy) {
  if (plan.warmup.count() > 0) while_bystanders_chat(target, plan, [&] { std::this_thread::sleep_for(plan.warmup); });
  std::vector<Report> rows;
  double worst_p50_ms = 0;
  double longest_ms = 0;
  for (const BusyKind& kind : busy_kinds()) {
    if (!busy.kinds.empty() && std::ranges::count(busy.kinds, kind.name) == 0) continue;
    // Each kind has a new busy user, whose allowances are full.
    Target own = target;
    own.prefix += fmt::format("-{}", kind.name);
    Admin admin(own);
    const std::optional<Work> work = kind.prepare({own, busy, admin});
    if (!work) {
      const std::string reason = fmt::format("the kind '{}' needs a server with {}", kind.name, kind.server_flag);
      if (!busy.kinds.empty()) throw std::runtime_error(reason);
      fmt::print(stderr, "Left out: {}\n", reason);
      continue;
    }
    show_progress(fmt::format("busy with {}", kind.name));
    BusyUser user(own, *work);
    Tally tally;
    const Bystanders::Waits waits = while_bystanders_chat(target, plan, [&] {
      tally = user.run(plan.duration);
      await_leftovers(own);
    });
    rows.push_back(row_of(kind.name, waits, tally));
    for (const Histogram* histogram : {&waits.received, &waits.confirmed, &waits.queried}) {
      worst_p50_ms = std::max(worst_p50_ms, histogram->quantile_ms(0.5));
      longest_ms = std::max(longest_ms, histogram->quantile_ms(1));
    }
  }
  Report report;
  report.add("worstP50Ms", "bystanders' highest p50 (ms)", worst_p50_ms, 1);
  report.add("maxMs", "bystanders' longest wait (ms)", longest_ms, 1);
  if (plan.server_pid != 0) report.add_usage({}, Usage::of(plan.server_pid), 0);
  report.add_rows("kinds", std::move(rows));
  return report;
}

}  // namespace bida::bench
