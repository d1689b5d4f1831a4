#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <optional>

#include "bench/day/traffic.hpp"

namespace bida::bench {
namespace {

constexpr double p99_aim_ms = 100;
constexpr double first_rate = 1000;

/// Raises the rate after a step that met the aim and lowers it after one that did not, by less at each change of
/// direction. Unlike halving an interval, this recovers from a step that failed by chance.
class RateSearch {
 public:
  [[nodiscard]] double rate() const { return std::max(std::round(rate_), 1.0); }

  void record(bool met) {
    if (met != rising_) factor_ = std::max(std::sqrt(factor_), smallest_factor);
    rising_ = met;
    rate_ = met ? rate_ * factor_ : rate_ / factor_;
  }

 private:
  static constexpr double smallest_factor = 1.1;

  double rate_ = first_rate;
  double factor_ = 2;
  bool rising_ = true;
};

struct Step {
  double rate = 0;
  Stretch stretch;
  Usage server_before;
  Usage server_after;
  double generator_load = 0;  ///< its share of one core

  [[nodiscard]] bool met_aim() const { return !stretch.overrun && stretch.worst_p99_ms() <= p99_aim_ms; }
};

Step run_step(Traffic& traffic, const Plan& plan, double rate, std::chrono::milliseconds duration) {
  Step step{.rate = rate, .server_before = Usage::of(plan.server_pid)};
  const Clock::time_point began = Clock::now();
  const double cpu_before = Usage::of(getpid()).cpu_seconds;
  step.stretch = traffic.run(rate, duration, plan.rate == 0 ? Traffic::WhenBehind::stop : Traffic::WhenBehind::go_on);
  step.server_after = Usage::of(plan.server_pid);
  const std::chrono::duration<double> elapsed = Clock::now() - began;
  step.generator_load = (Usage::of(getpid()).cpu_seconds - cpu_before) / elapsed.count();
  return step;
}

void add_step(Report& report, const Step& step, const Plan& plan) {
  const Stretch& stretch = step.stretch;
  const auto messages = static_cast<double>(stretch.confirmed.count());
  report.add("messages", "messages", messages);
  report.add("reads", "reads", static_cast<double>(stretch.reads.count()));
  report.add("histories", "history queries", static_cast<double>(stretch.histories.count()));
  report.add("reconnections", "reconnections", static_cast<double>(stretch.returns.count()));
  report.add("seconds", "seconds", stretch.seconds, 2);
  report.add_latency(stretch.received);
  report.add("okP99Ms", "send to ok, p99 (ms)", stretch.confirmed.quantile_ms(0.99), 3);
  report.add("readP99Ms", "read to ok, p99 (ms)", stretch.reads.quantile_ms(0.99), 3);
  report.add("historyP99Ms", "history, p99 (ms)", stretch.histories.quantile_ms(0.99), 3);
  report.add("reconnectP99Ms", "connect to chat list, p99 (ms)", stretch.returns.quantile_ms(0.99), 3);
  report.add("worstP99Ms", "the highest of these p99s (ms)", stretch.worst_p99_ms(), 3);
  report.add("generatorCores", "generator CPU (cores)", step.generator_load, 2);
  if (plan.server_pid == 0) return;
  // Memory is as of now, so that its peak covers the whole run.
  Usage usage = Usage::of(plan.server_pid);
  usage.cpu_seconds = step.server_after.cpu_seconds;
  report.add_usage(step.server_before, usage, messages);
}

Report search_rate(Traffic& traffic, const Plan& plan, const DayPlan& day) {
  RateSearch search;
  std::optional<Step> best;
  std::vector<Report> rows;
  while (rows.size() < day.steps) {
    show_progress(fmt::format("step {} of {}: {} messages a second", rows.size() + 1, day.steps, search.rate()));
    const Step step = run_step(traffic, plan, search.rate(), day.step);
    search.record(step.met_aim());
    if (step.met_aim() && (!best || step.rate > best->rate)) best = step;
    Report& row = rows.emplace_back();
    row.add("rate", "messages a second", step.rate);
    row.add("worstP99Ms", "highest p99 (ms)", step.stretch.worst_p99_ms(), 3);
  }
  show_progress("");
  Report report;
  report.add("messagesPerSecond", fmt::format("messages a second at a p99 of {} ms", p99_aim_ms),
             best ? best->rate : 0);
  if (best) add_step(report, *best, plan);
  report.add_rows("steps", std::move(rows));
  return report;
}

}  // namespace

Report run_day(const Target& target, const Plan& plan, const DayPlan& day) {
  run_fill(target, day.population, plan.text_bytes);
  Traffic traffic(target, plan, day.population);
  const double rate = plan.rate == 0 ? first_rate : static_cast<double>(plan.rate);
  traffic.run(rate, plan.warmup, Traffic::WhenBehind::stop);
  if (plan.rate == 0) return search_rate(traffic, plan, day);
  const Step step = run_step(traffic, plan, rate, plan.duration);
  Report report;
  report.add("messagesPerSecond", "messages a second, as scheduled", rate);
  add_step(report, step, plan);
  return report;
}

}  // namespace bida::bench
