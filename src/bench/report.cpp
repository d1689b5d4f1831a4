#include "bench/report.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <ctime>
#include <fstream>

#include "protocol/json.hpp"
#include "protocol/limits.hpp"

namespace bida::bench {

void Report::add(std::string key, std::string label, double value, int decimals) {
  figures_.push_back({std::move(key), std::move(label), fmt::format("{:.{}f}", value, decimals)});
}

void Report::add_latency(const Histogram& latency) {
  if (latency.count() == 0) return;
  add("p50Ms", "send to receive, p50 (ms)", latency.quantile_ms(0.5), 3);
  add("p99Ms", "send to receive, p99 (ms)", latency.quantile_ms(0.99), 3);
  add("p999Ms", "send to receive, p99.9 (ms)", latency.quantile_ms(0.999), 3);
  add("maxMs", "send to receive, longest (ms)", latency.quantile_ms(1), 3);
}

std::string Report::json() const {
  protocol::ObjectWriter out;
  for (const Figure& figure : figures_) out.json(figure.key, figure.value);
  return out.take() + "\n";
}

std::string Report::table() const {
  std::string out;
  for (const Figure& figure : figures_) out += fmt::format("{:<40}{:>12}\n", figure.label, figure.value);
  return out;
}

void show_progress(const std::string& line) {
  if (isatty(STDERR_FILENO) == 1) fmt::print(stderr, "\r\x1b[K{}", line);
}

Usage Usage::of(std::int64_t pid) {
  if (pid == 0) return {};
  clockid_t clock{};
  timespec cpu{};
  std::ifstream status(fmt::format("/proc/{}/status", pid));
  if (clock_getcpuclockid(static_cast<pid_t>(pid), &clock) != 0 || clock_gettime(clock, &cpu) != 0 || !status) {
    throw std::runtime_error(fmt::format("there is no process {} on this machine", pid));
  }
  const std::chrono::duration<double> spent = std::chrono::seconds(cpu.tv_sec) + std::chrono::nanoseconds(cpu.tv_nsec);
  Usage usage{spent.count()};
  for (std::string word; status >> word;) {
    if (word == "VmRSS:") status >> usage.resident_bytes;
    if (word == "VmHWM:") status >> usage.peak_resident_bytes;
  }
  usage.resident_bytes *= protocol::kib;
  usage.peak_resident_bytes *= protocol::kib;
  return usage;
}

}  // namespace bida::bench
