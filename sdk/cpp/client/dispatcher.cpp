#include "client/dispatcher.hpp"

#include <algorithm>

namespace bida::client {
namespace {

constexpr std::size_t batch_items = 256;
constexpr std::size_t batch_bytes = protocol::mib;
/// A slow handler's progress is saved this often, which bounds what a crash repeats and how long notices wait.
constexpr std::int64_t batch_ms = 100;
constexpr std::chrono::milliseconds disk_retry_interval(250);

template <typename Handler, typename Value>
void notify(const Handler& handler, const Value& value) {
  if (handler) handler(value);
}

class Dispatcher {
 public:
  Dispatcher(Driver& driver, const Handlers& handlers, const std::string& user, std::stop_token stop)
      : driver_(driver), handlers_(handlers), user_(user), stop_(std::move(stop)) {}

  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;

  ~Dispatcher() {
    driver_.read([this](Core& core) -> Status {
      core.notices().drop_through(delivered_through_);
      return Done{};
    });
  }

  Status run() {
    while (!interrupted()) {
      const Status found = driver_.await(
          {.stop = stop_}, [this](Core& core) { return collect(core); }, Driver::AfterWipe::go_on);
      if (!found) return interrupted() ? Done{} : found;
      deliver_notices();
      if (changes_) notify(handlers_.change, *changes_);
      if (Status handled = handle_messages(); !handled) return handled;
    }
    return Done{};
  }

  void operator()(const Connection& notice) const { notify(handlers_.connection, notice); }
  void operator()(const Failure& notice) const { notify(handlers_.failure, notice); }
  void operator()(const ResetNotice& notice) const {
    if (!notice.queued || !handlers_.take_messages()) notify(handlers_.reset, notice.reason);
  }
  void operator()(const Event& notice) const { notify(handlers_.event, notice); }
  void operator()(const Typing& notice) const { notify(handlers_.typing, notice); }
  void operator()(const Presence& notice) const { notify(handlers_.presence, notice); }
  void operator()(const UploadProgress& notice) const { notify(handlers_.upload, notice); }

 private:
  bool interrupted() const { return stop_.stop_requested() || driver_.closing(); }

  bool collect(Core& core) {
    core.notices().drop_through(delivered_through_);
    notices_ = core.notices().peek(batch_items);
    changes_ = core.notices().take_changes();
    queued_.clear();
    if (handlers_.take_messages() && !core.wipe()) queued_ = core.ledger().read().queued(batch_items, batch_bytes);
    erasures_ = core.ledger().erasures();
    return !notices_.empty() || changes_ || !queued_.empty();
  }

  /// After a recall the batch may hold what must not be shown, and is read again.
  bool batch_is_current() const { return driver_.erasures() == erasures_; }

  void deliver_notices() {
    for (const NumberedNotice& next : notices_) {
      if (!batch_is_current()) return;
      delivered_through_ = next.number;
      std::visit(*this, next.notice);
    }
  }

  Status handle_messages() {
    std::vector<Message> batch;
    std::optional<std::string> reset;
    try {
      if (!queued_.empty() && !batch_is_current()) reread();
      if (!queued_.empty() && is_reset(queued_.front())) reset = reason_of_reset(queued_.front());
      // A batch ends before a reset, which is then handled alone.
      const auto end = std::find_if(queued_.begin(), queued_.end(), is_reset);
      for (QueuedEvent& event : std::span(queued_.begin(), end))
        batch.push_back(read_queued({event.number, std::move(event.json)}, user_));
    } catch (const StoreError& error) {
      return storage_error(error);
    }
    if (interrupted()) return Done{};
    if (reset) {
      notify(handlers_.reset, *reset);
      save_progress(queued_.front().number);
    } else if (!batch.empty()) {
      handle_batch(batch);
    }
    return Done{};
  }

  void handle_batch(std::span<const Message> batch) {
    std::size_t done = 0;
    try {
      call_handler(batch, done);
    } catch (...) {
      if (done > 0) dequeue(queued_[done - 1].number);
      throw;
    }
    save_progress(queued_[done - 1].number);
  }

  void reread() {
    queued_.clear();
    driver_.read([this](Core& core) -> Status {
      queued_ = core.ledger().read().queued(batch_items, batch_bytes);
      erasures_ = core.ledger().erasures();
      return Done{};
    });
  }

  /// Handles at least one message.
  void call_handler(std::span<const Message> batch, std::size_t& done) const {
    if (handlers_.messages) {
      handlers_.messages(batch);
      done = batch.size();
      return;
    }
    const std::int64_t until_ms = read_clocks().steady_ms + batch_ms;
    do {
      handlers_.message(batch[done]);
      ++done;
    } while (done < batch.size() && !interrupted() && batch_is_current() && read_clocks().steady_ms < until_ms);
  }

  Status dequeue(std::uint64_t through_number) {
    return driver_.read([&](Core& core) { return core.dequeue(through_number); });
  }

  /// While the disk is full, handlers wait rather than get the same messages over and over.
  void save_progress(std::uint64_t through_number) {
    while (dequeue(through_number).error().code == "storage" && !interrupted()) {
      std::this_thread::sleep_for(disk_retry_interval);
    }
  }

  Driver& driver_;
  const Handlers& handlers_;
  const std::string& user_;
  std::stop_token stop_;
  std::vector<NumberedNotice> notices_;
  std::uint64_t delivered_through_ = 0;
  std::optional<Changes> changes_;
  std::vector<QueuedEvent> queued_;
  std::uint64_t erasures_ = 0;
};

}  // namespace

Status dispatch(Driver& driver, const Handlers& handlers, const std::string& user, const std::stop_token& stop) {
  return Dispatcher(driver, handlers, user, stop).run();
}

}  // namespace bida::client
