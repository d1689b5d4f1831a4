// bida_sim: runs seeds of the simulator. docs/testing.md says what it checks.

#include <sys/time.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <iomanip>
#include <iostream>
#include <span>
#include <string>
#include <vector>

#include "simulation.hpp"

namespace bida::sim {
namespace {

constexpr int exit_violation = 1;
constexpr int exit_usage = 2;
/// In processor time. No seed comes near it unless the product loops for ever.
constexpr unsigned most_seconds_for_a_seed = 120;

constexpr std::string_view usage = R"(usage: bida_sim [--trace] [--reach] FIRST [COUNT]
Runs COUNT seeds (1 by default) from FIRST on, and stops at the first that fails.
  --trace  print every message, commit and fault
  --reach  print how often each fault and path was reached, and fail if one never was
)";

struct Arguments {
  bool trace = false;
  bool reach = false;
  std::vector<std::uint64_t> numbers;
};

/// Made before each seed, since a signal handler may do little.
std::string replay_hint;

void report_signal(int signal) {
  std::signal(signal, SIG_DFL);
  if (write(STDERR_FILENO, replay_hint.data(), replay_hint.size()) >= 0) std::raise(signal);
}

bool parse_arguments(std::span<char*> words, Arguments& arguments) {
  for (const std::string_view word : words) {
    if (word == "--trace" || word == "--reach") {
      (word == "--trace" ? arguments.trace : arguments.reach) = true;
      continue;
    }
    const auto [end, error] = std::from_chars(word.begin(), word.end(), arguments.numbers.emplace_back());
    if (error != std::errc() || end != word.end()) return false;
  }
  if (arguments.numbers.size() == 1) arguments.numbers.push_back(1);
  return arguments.numbers.size() == 2;
}

/// False if one of them is 0.
bool print_counts(std::span<const std::string_view> names, std::span<const std::uint64_t> counts) {
  bool all_reached = true;
  for (std::size_t index = 0; index < names.size(); ++index) {
    std::cout << std::setw(12) << counts[index] << ' ' << names[index] << (counts[index] == 0 ? "  NEVER\n" : "\n");
    all_reached &= counts[index] > 0;
  }
  return all_reached;
}

int run_seeds(const Arguments& arguments) {
  const std::uint64_t first = arguments.numbers[0];
  const std::uint64_t count = arguments.numbers[1];
  if (arguments.trace) std::cout << std::unitbuf;
  for (const int signal : {SIGABRT, SIGSEGV, SIGVTALRM}) std::signal(signal, report_signal);

  Counters counters;
  for (std::uint64_t seed = first; seed - first < count; ++seed) {
    replay_hint = "seed " + std::to_string(seed) + " failed; replay it with: scripts/simulate --trace " +
                  std::to_string(seed) + '\n';
    const itimerval watchdog{.it_value = {.tv_sec = most_seconds_for_a_seed}};
    setitimer(ITIMER_VIRTUAL, &watchdog, nullptr);
    try {
      simulate(seed, counters, arguments.trace);
    } catch (const std::exception& error) {
      std::cerr << error.what() << '\n' << replay_hint;
      return exit_violation;
    }
  }
  std::cout << count << " seeds from " << first << " passed, in " << counters.virtual_ms / 1000 << " virtual seconds\n";
  if (counters.runs_beyond_promise > 0) {
    std::cout << counters.runs_beyond_promise << " of them ended early, at a rollback that no cursor can show\n";
  }
  if (!arguments.reach) return 0;
  const bool all_faults = print_counts(fault_names, counters.faults);
  return print_counts(path_names, counters.paths) && all_faults ? 0 : exit_violation;
}

}  // namespace
}  // namespace bida::sim

int main(int argc, char** argv) {
  bida::sim::Arguments arguments;
  if (bida::sim::parse_arguments(std::span(argv, static_cast<std::size_t>(argc)).subspan(1), arguments)) {
    return bida::sim::run_seeds(arguments);
  }
  std::cerr << bida::sim::usage;
  return bida::sim::exit_usage;
}
