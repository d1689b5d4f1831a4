#include "cli/archive/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <condition_variable>
#include <cstdio>

#include "cli/posix.hpp"
#include "cli/text.hpp"

namespace bida::cli::archive {
namespace {

constexpr std::chrono::milliseconds terminal_interval{200};
constexpr std::chrono::milliseconds log_interval{2000};

std::size_t terminal_columns() {
  constexpr std::size_t usual_columns = 80;
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : usual_columns;
}

}  // namespace

Progress::Progress() : is_terminal_(::isatty(STDERR_FILENO) != 0 && environment_value("TERM") != "dumb") {}

Progress::Step::Step(Progress& progress, Wording wording)
    : progress_(progress), ticker_([&progress, wording = std::move(wording)](const std::stop_token& stop) {
        const auto began = std::chrono::steady_clock::now();
        const auto interval = progress.is_terminal_ ? terminal_interval : log_interval;
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any sleeper;
        while (!sleeper.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
          progress.show(wording(std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count()));
        }
      }) {}

Progress::Step::~Step() {
  ticker_.request_stop();
  ticker_.join();
  const std::lock_guard lock(progress_.mutex_);
  progress_.erase_line();
}

void Progress::note(std::string_view text) {
  const std::lock_guard lock(mutex_);
  erase_line();
  report(text);
}

void Progress::show(std::string_view text) {
  const std::lock_guard lock(mutex_);
  if (!is_terminal_) return report(text);
  // A line that has wrapped could not be erased.
  const std::string line = "\r" + std::string(first_bytes(printable(text), terminal_columns() - 1)) + "\x1b[K";
  std::fputs(line.c_str(), stderr);
  has_line_ = true;
}

void Progress::erase_line() {
  if (has_line_) std::fputs("\r\x1b[K", stderr);
  has_line_ = false;
}

}  // namespace bida::cli::archive
