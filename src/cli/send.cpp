#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <deque>
#include <limits>
#include <mutex>
#include <optional>
#include <set>
#include <unordered_map>

#include "cli/client_flags.hpp"
#include "cli/commands.hpp"
#include "cli/handler_thread.hpp"
#include "cli/line_reader.hpp"
#include "cli/text.hpp"
#include "protocol/json.hpp"

namespace bida::cli {
namespace {

constexpr std::string_view send_epilogue = R"(
Messages go through an outbox on disk, so they survive a lost connection or a
crash, and each run first sends what an earlier one left there. The exit status
is 0 once the server has stored them all. Blank lines are skipped. A line that
is refused is reported by its number, and the others still go. With --file it
sends one message, and does not read standard input.

Examples:
  bida send user:bob 'Hello, Bob'
  bida send user:bob --file report.pdf 'Your report'
  tail -f alerts.log | bida send group:ops
  make 2>&1 | bida send group:ops --stream       # one message, which grows
  bida send user:bob --id import-1 < lines.txt   # safe to run twice
  bida send user:bob < /dev/null                 # only empty the outbox
)";

// Input is left unread while this many messages wait for the server.
constexpr std::size_t most_waiting_messages = 100'000;
// After a signal, the readers of a stream should still hear that it has ended.
constexpr std::chrono::seconds interruption_wait{2};

/// Gives a first connection a moment. It brings the server's limits, so that a file over them is refused uncopied.
void await_limits(Client& client, const Stop& stop) {
  constexpr std::chrono::milliseconds slice{100};
  constexpr int most_slices = 20;
  for (int n = 0; n < most_slices && client.connection().phase == Connection::Phase::connecting; ++n) {
    client.catch_up({.timeout = slice, .stop = stop.token()});
  }
}

/// A handler for Client::on_upload that says why uploads wait, once for each cause.
auto upload_delay_reporter() {
  return [reported = std::set<std::string>()](const UploadProgress& progress) mutable {
    const Error& delay = progress.delay;
    if (!delay.code.empty() && reported.insert(delay.code).second) report("an upload has to wait: " + delay.message);
  };
}

/// Gives `out` standard input as it comes, without a byte order mark or its last line ending. Returns false after a
/// stop.
bool copy_input(StreamWriter& out, const Stop& stop) {
  std::array<char, longest_line_bytes> buffer{};
  std::string unwritten;
  for (bool is_first = true;; is_first = false) {
    std::array<pollfd, 2> waits{{{STDIN_FILENO, POLLIN, 0}, {stop.fd(), POLLIN, 0}}};
    poll_any(waits);
    if (stop.requested()) return false;
    const ssize_t count = ::read(STDIN_FILENO, buffer.data(), buffer.size());
    if (count == 0) return true;
    if (count < 0 && errno != EINTR && errno != EAGAIN) files::throw_errno("cannot read standard input");
    if (count < 0) continue;
    const std::string_view bytes(buffer.data(), static_cast<std::size_t>(count));
    unwritten += is_first ? without_byte_order_mark(bytes) : bytes;
    std::string_view ready = unwritten;
    if (ready.ends_with('\n')) ready.remove_suffix(1);
    if (ready.ends_with('\r')) ready.remove_suffix(1);
    if (!out.write(ready)) return true;
    unwritten.erase(0, ready.size());
  }
}

/// Puts lines in the outbox, and reports by its number each one that is refused. Any thread may call it.
class LineSender {
 public:
  /// Every message is `model` with a line's text, and with the line's number after the model's id if it has one.
  LineSender(Client& client, std::string chat, Draft model)
      : client_(client), chat_(std::move(chat)), model_(std::move(model)) {}

  /// Line 0 is the command line's TEXT.
  void send(std::vector<InputLine> lines) {
    const std::scoped_lock lock(mutex_);
    std::vector<Draft> drafts;
    for (InputLine& line : lines) {
      if (line.too_long) continue;
      Draft& draft = drafts.emplace_back(model_);
      draft.text = std::move(line.text);
      if (!draft.id.empty() && line.number != 0) draft.id += fmt::format(":{}", line.number);
    }
    const std::vector<Result<std::string>> ids = client_.send_all(chat_, drafts);
    auto id = ids.begin();
    for (const InputLine& line : lines) {
      if (line.too_long) {
        refuse(too_long_message(line));
      } else {
        note_queued(line.number, *id++);
      }
    }
    collect_answers();
  }

  /// Sends all of standard input as one streamed reply. Returns false if a stop has interrupted it.
  bool stream(const std::string& placeholder, const Stop& stop) {
    bool all_read = true;
    const auto write = [&](StreamWriter& out) {
      all_read = copy_input(out, stop);
      if (!all_read) out.interrupt();
    };
    const Result<std::string> id = client_.stream(chat_, write,
                                                  {.placeholder = placeholder,
                                                   .reply_to = model_.reply_to,
                                                   .mentions = model_.mentions,
                                                   .id = model_.id,
                                                   .must_match = true});
    const std::scoped_lock lock(mutex_);
    if (id) {
      stream_ending_id_ = *id;
    } else {
      refuse_unqueued(stream_name, id.error());
    }
    return all_read;
  }

  /// Reports and forgets what the server has refused, in this run or an earlier one.
  void report_refusals() {
    const std::scoped_lock lock(mutex_);
    collect_answers();
  }

  [[nodiscard]] bool any_refused() const { return any_refused_; }

 private:
  static constexpr const char* stream_name = "the stream";

  void collect_answers() {
    const std::size_t waiting = client_.outbox().waiting;
    while (client_.outbox().failed > 0) {
      for (const Failure& failure : client_.failures().value()) {
        refuse(fmt::format("{}: refused ({}): {}", origin_of(failure), failure.error.code, failure.error.message));
        client_.discard(failure.id).value();
      }
    }
    // Answers come in order, so only the newest can still be refused.
    for (; queued_ids_.size() > waiting; queued_ids_.pop_front()) line_by_id_.erase(queued_ids_.front());
  }

  [[nodiscard]] std::string name_of(std::uint64_t line) const {
    if (line != 0) return fmt::format("line {}", line);
    return model_.files.empty() ? "TEXT" : "the message";
  }

  void note_queued(std::uint64_t line, const Result<std::string>& id) {
    if (id) {
      queued_ids_.push_back(*id);
      line_by_id_[*id] = line;
      return;
    }
    refuse_unqueued(name_of(line), id.error());
  }

  void refuse_unqueued(const std::string& origin, const Error& error) {
    const std::string problem = origin + ": " + error.message;
    if (error.code == "storage" || error.code == "closed") throw std::runtime_error(problem);
    if (error.code == "revoked") fail_with(error);
    refuse(problem);
  }

  [[nodiscard]] std::string origin_of(const Failure& failure) const {
    if (const auto line = line_by_id_.find(failure.id); line != line_by_id_.end()) return name_of(line->second);
    // The id of a stream's ending has the id of its message at its end.
    if (stream_ending_id_.ends_with(failure.id)) return stream_name;
    return fmt::format("an earlier run's {} to {} (id {})", failure.type, failure.chat, failure.id);
  }

  void refuse(const std::string& problem) {
    any_refused_ = true;
    report(problem);
  }

  Client& client_;
  std::string chat_;
  Draft model_;
  std::mutex mutex_;
  std::deque<std::string> queued_ids_;
  std::unordered_map<std::string, std::uint64_t> line_by_id_;
  std::string stream_ending_id_;
  std::atomic<bool> any_refused_ = false;
};

class SendCommand : public Command {
 public:
  void describe(Flags& flags) override {
    const Setter set_chat = [this](const std::string& value) { chat_ = require_chat_name(value); };
    const Setter set_text = [this](const std::string& value) { text_ = value; };
    flags.positional("CHAT", set_chat, "user:ID or group:ID").required = true;
    flags.positional("TEXT", set_text, "The message, as one argument. Without it, each line of input is a message");
    client_flags_.describe(flags);
    const Setter add_file = [this](const std::string& value) {
      if (value.empty()) throw std::invalid_argument("expected the path of a file");
      model_.files.push_back({.path = value});
    };
    flags.custom("file", "PATH", add_file,
                 "A file to send, with or without TEXT; repeat it for up to 10 in one message");
    flags.text("id", "ID", model_.id, "The request id (ID:N for line N), so that running again stores nothing twice");
    flags.integer("reply-to", model_.reply_to, 1, protocol::max_integer, "The seq of the message that this answers");
    flags.list("mention", "USER", model_.mentions, "A user whom each message mentions");
    flags.toggle("stream", stream_, "Send all input as one message that grows; TEXT is shown until it begins");
    flags.toggle("system", model_.system, "Send a system notice; needs an admin token");
    flags.duration("timeout", timeout_, "Stop waiting for the server after this long (default: never)");
  }

  Exit run() override {
    if (stream_ && model_.system) throw_usage("a system notice cannot be streamed: leave out --stream or --system");
    if (stream_ && !model_.files.empty()) throw_usage("a stream cannot have files: leave out --stream or --file");
    Stop stop;
    // The outbox is bounded by waiting here, since refusing a line that finds it full would lose it.
    Client client = client_flags_.open("send", {.outbox_limit_bytes = std::numeric_limits<std::size_t>::max()});
    LineSender sender(client, chat_, model_);
    client.on_connection(client_flags_.outage_reporter(report));
    client.on_upload(upload_delay_reporter());
    if (!stream_) client.on_failure([&](const Failure&) { sender.report_refusals(); });
    HandlerThread handlers(client, stop);

    const Wait wait{.timeout = timeout_.count() == 0 ? Wait{}.timeout : timeout_, .stop = stop.token()};
    const std::optional<std::string> stopped_at = queue_input(client, sender, stop, wait);
    const bool stored = !stopped_at && client.flush(wait);
    sender.report_refusals();
    if (stored) return sender.any_refused() ? Exit::refused : Exit::ok;
    // After a wipe the outbox is empty, and the reason for it is the whole report.
    const bool wiped = client.connection().reason.code == "revoked" && client.outbox().waiting == 0;
    if (!wiped) report_unfinished(client, stopped_at.value_or(""));
    handlers.finish();
    return Exit::unfinished;
  }

 private:
  /// Says where it has stopped, if that was before the end of the input.
  std::optional<std::string> queue_input(Client& client, LineSender& sender, const Stop& stop, const Wait& wait) const {
    if (stream_) {
      if (sender.stream(text_.value_or(""), stop)) return std::nullopt;
      client.flush({.timeout = interruption_wait});
      return " in the middle of the stream";
    }
    if (!model_.files.empty()) await_limits(client, stop);
    if (text_ || !model_.files.empty()) {
      sender.send({{.text = text_.value_or("")}});
      return std::nullopt;
    }
    LineReader input(stop);
    while (!input.at_end() && !stop.requested() && client.flush(wait, most_waiting_messages)) sender.send(input.next());
    if (input.at_end()) return std::nullopt;
    return fmt::format(" after line {}", input.lines_read());
  }

  static void report_unfinished(const Client& client, const std::string& where) {
    const std::size_t waiting = client.outbox().waiting;
    const std::string left = counted(waiting, "message") + " left in the outbox";
    report("stopped" + where + " with " + left + (waiting == 0 ? "" : ", for the next run to send"));
  }

  ClientFlags client_flags_;
  std::string chat_;
  std::optional<std::string> text_;
  Draft model_;
  bool stream_ = false;
  std::chrono::milliseconds timeout_{0};
};

}  // namespace

const CommandType send_command{make_command<SendCommand>, "send", "Send a message, or each line of standard input",
                               send_epilogue};

}  // namespace bida::cli
