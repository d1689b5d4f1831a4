// Steps:
//   [...]    the server's message, in which `$` stands for the id of the oldest request without an answer and `#` for
//            the position after the client's cursor. If the client is not connected, time passes until it is.
//   >FRAME   the app writes         fCHAT  it follows a chat     oCHAT  it loads older messages     b  it loads blocks
//   r        it retries a failure   d      it discards one       h      its handler takes what is queued
//   pUSER    it shows a profile     sTEXT  it writes to a stream, which it begins if need be    e  it ends that
//   +500     milliseconds pass      .      the link is cut       ~      the disk fills, or frees    !  the app restarts

#include <deque>
#include <random>

#include "client/core/core.hpp"
#include "client/flaky_disk.hpp"
#include "fuzz/script.hpp"
#include "fuzz/targets.hpp"

namespace bida::fuzz {
namespace {

namespace sdk = bida::client;

constexpr std::int64_t first_wall_ms = 1'800'000'000'000;
constexpr std::size_t items_per_view = 4;

class ClientScript {
 public:
  ClientScript() {
    sdk::claim_store(store_, "alice").value();
    restart();
    core_->queue_messages(now()).value();
    settle();
  }

  void run(std::string_view step) {
    const std::string rest(step.substr(1));
    const std::string chat = protocol::ChatName::parse(rest) && is_json_string(rest) ? rest : "user:bob";
    // clang-format off
    switch (step[0]) {
      case '>': core_->submit(now(), std::vector<Result<std::string>>{rest}); break;
      case 'f': followed_ = chat; static_cast<void>(core_->loader().follow(chat, true)); break;
      case 'o': core_->loader().load_older(chat, items_per_view); break;
      case 'b': core_->loader().load_blocks(); break;
      case 'r': static_cast<void>(core_->retry(now(), failed_id())); break;
      case 'd': static_cast<void>(core_->discard(failed_id())); break;
      case 'h': handle_queued(); break;
      case 'p': static_cast<void>(core_->profiles().show(rest)); break;
      case 's': write_stream(rest); break;
      case 'e': end_stream(!rest.empty()); break;
      case '+': elapsed_ms_ += leading_number(rest); break;
      case '.': cut(); break;
      case '~': disk_.failing = !disk_.failing; break;
      case '!': restart(); break;
      default: receive(step);
    }
    // clang-format on
    show_followed();
    settle();
  }

  /// Whatever was saved can be shown.
  void finish() {
    const sdk::Ledger& ledger = core_->ledger();
    require(ledger.meta() == store_.meta(), "the cursor in memory is the one that is saved");
    require(ledger.totals().pending == store_.outbox_totals().pending, "the count of pending requests is right");
    require(ledger.totals().pending_bytes == store_.outbox_totals().pending_bytes, "so is their size");
    for (const Chat& chat : sdk::read_chats(ledger, items_per_view, 0))
      sdk::read_messages(ledger, now(), chat.chat, {});
    handle_queued();
  }

 private:
  static bool is_json_string(const std::string& text) { return protocol::Json::parse('"' + text + '"').has_value(); }

  [[nodiscard]] sdk::Now now() const { return {elapsed_ms_, first_wall_ms + elapsed_ms_}; }

  void restart() {
    connected_ = false;
    core_.emplace(store_, sdk::CoreOptions(), std::mt19937_64(++starts_));
    core_->report_events();
    stream_.clear();
  }

  void show_followed() {
    if (followed_.empty()) return;
    std::vector<Message> messages = sdk::read_messages(core_->ledger(), now(), followed_, {.limit = items_per_view});
    core_->stream_follower().show(messages);
  }

  void write_stream(std::string_view text) {
    if (core_->wipe()) return;
    if (stream_.empty()) {
      const auto id =
          core_->stream_writers().open(now(), R"({"type":"send","id":"s","chat":"user:bob","streaming":true})");
      if (!id) return;
      stream_ = *id;
    }
    static_cast<void>(core_->stream_writers().write(stream_, text));
  }

  void end_stream(bool interrupted) {
    if (stream_.empty() || core_->wipe()) return;
    static_cast<void>(core_->stream_writers().close(now(), std::exchange(stream_, {}), interrupted));
  }

  void cut() {
    connected_ = false;
    core_->on_lost(now(), "cut");
  }

  std::string failed_id() {
    const std::vector<sdk::OutboxEntry> failed = store_.failed_requests(1);
    return failed.empty() ? "none" : failed[0].id;
  }

  void handle_queued() {
    for (const sdk::QueuedEvent& event : store_.queued(items_per_view, protocol::mib)) {
      sdk::read_queued(event, "alice");
      static_cast<void>(core_->dequeue(event.number));
    }
  }

  void receive(std::string_view step) {
    for (int round = 0; !connected_ && deadline_ms_ != sdk::never; ++round) {
      require(round < most_rounds, "the client connects again, or stops");
      elapsed_ms_ = deadline_ms_;
      settle();
    }
    std::string message = replaced(step, '#', std::to_string(core_->ledger().pos() + 1));
    if (!unanswered_.empty() && message.find('$') != std::string::npos) {
      message = replaced(message, '$', unanswered_.front());
      unanswered_.pop_front();
    }
    core_->on_messages(now(), std::vector{message});
  }

  void settle() {
    for (int round = 0; step(); ++round) require(round < most_rounds, "the client comes to rest");
  }

  /// Whether the core has more to do at this time.
  bool step() {
    const sdk::Output output = core_->poll(now());
    deadline_ms_ = output.deadline_ms;
    if (output.disconnect) connected_ = false;
    for (const std::string& message : output.messages) {
      require(connected_, "the client sends only on a connection", message);
      const protocol::Json array = required_json(message);
      for (const protocol::Json& frame : array.items()) check(frame, message);
    }
    if (output.connect) {
      connected_ = true;
      unanswered_.clear();
      core_->on_open();
    }
    if (output.fetch_token) core_->on_token(now(), std::string("token"));
    return output.connect || output.fetch_token || deadline_ms_ <= elapsed_ms_;
  }

  void check(const protocol::Json& frame, std::string_view message) {
    require(frame["type"].is_string(), "a frame has a type", message);
    if (frame["id"].is_string()) unanswered_.emplace_back(frame["id"].string());
    if (frame["type"].string() != "ack") return;
    const protocol::Cursor saved = store_.meta().cursor.value_or(protocol::Cursor());
    require(frame["pos"].integer().value_or(UINT64_MAX) <= saved.pos, "only what is saved is acknowledged", message);
  }

  test::FlakyDisk disk_;
  sdk::Store& store_ = disk_.store();
  std::optional<sdk::Core> core_;
  std::uint64_t starts_ = 0;
  std::int64_t elapsed_ms_ = 0;
  std::int64_t deadline_ms_ = 0;
  bool connected_ = false;
  std::deque<std::string> unanswered_;
  std::string followed_;
  std::string stream_;  // The id of the one that is being written.
};

}  // namespace

void client(std::string_view input) {
  ClientScript script;
  for (const std::string_view step : lines_of(input)) script.run(step);
  script.finish();
}

}  // namespace bida::fuzz
