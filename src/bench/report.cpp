#include "bench/report.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>

#include "protocol/json.hpp"
#include "protocol/limits.hpp"

namespace bida::bench {

void Report::add(std::string key, std::string label, double value, int decimals) {
  figures_.push_back({std::move(key), std::move(label), fmt::format("{:.{}f}", value, decimals)});
}

void Report::add_text(std::string key, std::string label, const std::string& text) {
  figures_.push_back({std::move(key), std::move(label), text, true});
}

void Report::add_all(const Report& other) {
  figures_.insert(figures_.end(), other.figures_.begin(), other.figures_.end());
}

void Report::add_rows(std::string key, std::vector<Report> rows) {
  rows_key_ = std::move(key);
  rows_ = std::move(rows);
}

void Report::add_latency(const Histogram& latency) {
  if (latency.count() == 0) return;
  add("p50Ms", "send to receive, p50 (ms)", latency.quantile_ms(0.5), 3);
  add("p99Ms", "send to receive, p99 (ms)", latency.quantile_ms(0.99), 3);
  add("p999Ms", "send to receive, p99.9 (ms)", latency.quantile_ms(0.999), 3);
  add("maxMs", "send to receive, longest (ms)", latency.quantile_ms(1), 3);
}

void Report::add_usage(const Usage& before, const Usage& after, double messages) {
  const std::chrono::duration<double, std::micro> cpu =
      std::chrono::duration<double>(after.cpu_seconds - before.cpu_seconds);
  if (messages > 0) add("cpuUsPerMessage", "server CPU per message (us)", cpu.count() / messages, 2);
  add("residentMiB", "server memory (MiB)", after.resident_bytes / protocol::mib, 1);
  add("peakMiB", "server memory at its highest (MiB)", after.peak_resident_bytes / protocol::mib, 1);
}

std::string Report::object() const {
  protocol::ObjectWriter out;
  for (const Figure& figure : figures_) {
    if (figure.is_text) {
      out.string(figure.key, figure.value);
    } else {
      out.json(figure.key, figure.value);
    }
  }
  if (!rows_.empty()) {
    protocol::ArrayWriter rows;
    for (const Report& row : rows_) rows.add(row.object());
    out.json(rows_key_, rows.take());
  }
  return out.take();
}

std::string Report::json() const {
  return object() + "\n";
}

std::string Report::columns() const {
  if (rows_.empty()) return "";
  std::vector<std::string> lines(1 + rows_.size());
  for (std::size_t column = 0; column < rows_.front().figures_.size(); ++column) {
    std::vector<std::string_view> cells{rows_.front().figures_[column].label};
    for (const Report& row : rows_) cells.emplace_back(row.figures_.at(column).value);
    const std::size_t width = std::ranges::max(cells, {}, &std::string_view::size).size() + (column == 0 ? 0 : 2);
    for (std::size_t line = 0; line < lines.size(); ++line) lines[line] += fmt::format("{:>{}}", cells[line], width);
  }
  return fmt::format("{}\n\n", fmt::join(lines, "\n"));
}

std::string Report::table() const {
  std::string out = columns();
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
  std::ifstream io(fmt::format("/proc/{}/io", pid));
  for (std::string word; io >> word;) {
    if (word == "write_bytes:") io >> usage.written_bytes;
  }
  usage.resident_bytes *= protocol::kib;
  usage.peak_resident_bytes *= protocol::kib;
  return usage;
}

}  // namespace bida::bench
