#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

#include "cli/client_flags.hpp"
#include "cli/commands.hpp"
#include "cli/stop.hpp"
#include "cli/text.hpp"

namespace bida::cli {
namespace {

constexpr std::string_view tail_epilogue = R"help(
Each line is one 'message' event, from any of your chats and your own included.
A streamed reply gets a second line when it ends, which has its whole text.
A message's "files" have the ids that 'bida download' takes.
A new state file starts with the oldest message that the inbox still holds.
After a crash the last lines may be printed again, with the same "pos"; none is
skipped. Runs until interrupted, or until its reader goes away.

Example:
  bida tail --token "$(bida token bob)" | jq -r '.from + ": " + .text'
)help";

constexpr int stuck_reader_ms = 10'000;
constexpr int longest_pipe_check_ms = 100;

// Thrown through the message handler, so that its cursor stays before the lines that were not written.
struct OutputAbandoned {};

// A pipe takes up to PIPE_BUF bytes whole and at once, so a kill between two such writes leaves no half line.
std::string_view next_write(std::string_view lines) {
  const std::string_view most = lines.substr(0, PIPE_BUF);
  const std::size_t last_break = most.rfind('\n');
  return last_break == std::string_view::npos ? most : most.substr(0, last_break + 1);
}

// Waits for room in the output. A stop ends the wait at once between lines, and within one only if the reader is stuck.
bool await_room(const Stop& stop, bool within_line) {
  std::array<pollfd, 2> waits{{{STDOUT_FILENO, POLLOUT, 0}, {stop.fd(), POLLIN, 0}}};
  poll_any(waits);
  if (waits[0].revents == 0 && within_line) poll_any(std::span(waits).first(1), stuck_reader_ms);
  return waits[0].revents != 0;
}

void write_lines(std::string_view lines, const Stop& stop) {
  bool within_line = false;
  while (!lines.empty()) {
    if (!await_room(stop, within_line)) throw OutputAbandoned{};
    const std::string_view piece = next_write(lines);
    const ssize_t written = ::write(STDOUT_FILENO, piece.data(), piece.size());
    if (written > 0) {
      within_line = piece[static_cast<std::size_t>(written) - 1] != '\n';
      lines.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EPIPE) {
      throw OutputAbandoned{};
    } else if (errno != EINTR && errno != EAGAIN) {
      files::throw_errno("cannot write to standard output");
    }
  }
}

bool pipe_holds_lines() {
  struct stat output {};
  int bytes = 0;
  return ::fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode) &&
         ::ioctl(STDOUT_FILENO, FIONREAD, &bytes) == 0 && bytes > 0;
}

// Lines in a pipe are lost if its reader dies, so they are done only once it has taken them. No event tells of that.
void await_reader(const Stop& stop) {
  for (int wait_ms = 1; pipe_holds_lines(); wait_ms = std::min(2 * wait_ms, longest_pipe_check_ms)) {
    std::array<pollfd, 2> waits{{{STDOUT_FILENO, 0, 0}, {stop.fd(), POLLIN, 0}}};
    poll_any(waits, wait_ms);
    const bool ending = waits[0].revents != 0 || waits[1].revents != 0;
    if (ending && pipe_holds_lines()) throw OutputAbandoned{};
  }
}

void report_reset(const std::string& reason) {
  const std::string cause = reason == "expired" ? "the server can no longer give the events after this cursor"
                                                : "the server's inbox is not the one that this cursor belongs to";
  report("reset (" + reason + "): " + cause + ", so some messages may be missing; going on with new ones");
}

class TailCommand : public Command {
 public:
  void describe(Flags& flags) override { client_flags_.describe(flags); }

  Exit run() override {
    Stop stop(STDOUT_FILENO);
    Client client = client_flags_.open("tail", {.start = Start::oldest, .handle_stream_ends = true});
    client.on_connection(client_flags_.outage_reporter(report));
    client.on_reset(report_reset);
    client.on_messages([&stop](std::span<const Message> messages) {
      std::string lines;
      for (const Message& message : messages) lines += printable(message.json) + "\n";
      write_lines(lines, stop);
      await_reader(stop);
    });
    try {
      if (const Status status = client.run(stop.token()); !status) fail_with(status.error());
    } catch (const OutputAbandoned&) {
      // The usual end of `bida tail | head`. The next run prints these lines.
    }
    return Exit::ok;
  }

 private:
  ClientFlags client_flags_;
};

}  // namespace

const CommandType tail_command{make_command<TailCommand>, "tail",
                               "Print each message as a line of JSON, resuming where it stopped", tail_epilogue};

}  // namespace bida::cli
