#include "client/driver.hpp"

#include <random>

namespace bida::client {
namespace {

using std::chrono::milliseconds;

/// Nothing tells a sleeping thread of a suspend or a new network, so it wakes this often to look.
constexpr milliseconds longest_sleep = std::chrono::seconds(2);
constexpr milliseconds longest_wait = std::chrono::years(100);
constexpr milliseconds goodbye_timeout(250);

template <typename Clock>
std::int64_t clock_ms() {
  return std::chrono::duration_cast<milliseconds>(Clock::now().time_since_epoch()).count();
}

Random system_random() {
  std::random_device device;
  std::seed_seq seed{device(), device(), device(), device()};
  return std::mt19937_64(seed);
}

}  // namespace

Now read_clocks() {
  return {.steady_ms = clock_ms<std::chrono::steady_clock>(), .wall_ms = clock_ms<std::chrono::system_clock>()};
}

Result<std::string> fetch_token(const TokenSource& source) {
  std::string token;
  try {
    token = source();
  } catch (const std::exception& error) {
    return Error{"no_token", std::string("cannot get a token: ") + error.what()};
  } catch (...) {
    return Error{"no_token", "cannot get a token: the token function threw"};
  }
  token.erase(token.find_last_not_of(" \r\n") + 1);  // As read from a file or a command.
  if (token.empty()) return Error{"no_token", "the app has no token to give"};
  return token;
}

Error closed_error() {
  return {"closed", "the client has been closed"};
}

Driver::Driver(const Options& options, Endpoint endpoint, std::unique_ptr<Store> store,
               const Result<std::string>& token, std::function<Status()> delete_store)
    : token_source_(options.token),
      delete_store_(std::move(delete_store)),
      endpoint_(std::move(endpoint)),
      copies_(options.state),
      transport_(endpoint_),
      uploads_(endpoint_, copies_, upload_reports()),
      store_(std::move(store)),
      core_(
          std::make_unique<Core>(*store_,
                                 CoreOptions{options.start == Start::oldest, options.device, options.outbox_limit_bytes,
                                             options.max_stored_messages, options.handle_stream_ends},
                                 system_random())) {
  core_->on_token(read_clocks(), token);
  copies_.erase_all_but([this](const std::string& copy) { return core_->files().holds(copy); });
}

UploadThreads::Reports Driver::upload_reports() {
  const auto on_progress = [this](std::uint64_t call, std::uint64_t bytes) {
    change([&](Core& core) -> Status {
      core.uploader().on_progress(read_clocks(), call, bytes);
      return Done{};
    });
  };
  const auto on_answer = [this](std::uint64_t call, const Result<HttpAnswer>& answer) {
    change([&](Core& core) -> Status {
      core.uploader().on_answer(read_clocks(), call, answer);
      return Done{};
    });
  };
  return {on_progress, on_answer};
}

void Driver::start() {
  if (started_) return;
  const std::lock_guard lock(lifecycle_);
  if (closing_ || started_.exchange(true)) return;
  connection_thread_ = std::thread([this] { run_connection(); });
  token_thread_ = std::thread([this] { run_token_fetcher(); });
}

Status Driver::wipe() {
  shut_down(true);
  const std::lock_guard lock(mutex_);
  return deleted_.value_or(closed_error());
}

void Driver::shut_down(bool deleting) {
  const std::lock_guard lifecycle(lifecycle_);
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  closing_source_.request_stop();
  changed_.notify_all();
  token_changed_.notify_all();
  transport_.wake();
  if (connection_thread_.joinable()) connection_thread_.join();
  if (token_thread_.joinable()) token_thread_.join();

  const std::lock_guard lock(mutex_);
  if (core_) final_totals_ = core_->ledger().totals();
  if (core_) copies_.erase(core_->files().take_released_copies());
  if (store_ && deleting && !deleted_) deleted_ = delete_everything();
  core_.reset();
  store_.reset();
}

// The requests go first and the store last. A crash in between leaves a store whose next run erases the copies.
Status Driver::delete_everything() {
  if (core_->files().holds_any()) core_->erase_everything();
  const Status erased = copies_.erase_all_but([](const std::string&) { return false; });
  const Status deleted = delete_store_();
  return deleted ? erased : deleted;
}

void Driver::erase_released_copies() {
  const auto released =
      read([](Core& core) -> Result<std::vector<std::string>> { return core.files().take_released_copies(); });
  if (released) copies_.erase(*released);
}

OutboxSize Driver::outbox_size() {
  const std::lock_guard lock(mutex_);
  const OutboxTotals& totals = core_ ? core_->ledger().totals() : final_totals_;
  return {.waiting = totals.pending, .failed = totals.failed};
}

Status Driver::await(const Wait& wait, const std::function<bool(Core&)>& ready, AfterWipe after_wipe) {
  const auto deadline = std::chrono::steady_clock::now() + std::min(wait.timeout, longest_wait);
  Status outcome = Done{};
  const auto settled = [&] {
    if (closing_) {
      outcome = closed_error();
    } else if (core_->wipe() && after_wipe == AfterWipe::fail) {
      outcome = core_->connection().reason;
    } else if (!ready(*core_)) {
      if (core_->connection().phase != Connection::Phase::stopped) return false;
      outcome = core_->connection().reason;
    }
    return true;
  };
  std::unique_lock lock(mutex_);
  try {
    if (changed_.wait_until(lock, wait.stop, deadline, settled)) return outcome;
  } catch (const StoreError& error) {
    return storage_error(error);
  }
  if (wait.stop.stop_requested()) return Error{"closed", "the wait was cancelled"};
  const Connection& connection = core_->connection();
  return Error{"timeout", "gave up waiting for the server" +
                              (connection.reason.message.empty() ? "" : ": " + connection.reason.message)};
}

void Driver::run_connection() {
  addresses_ = local_addresses();
  Traffic traffic;
  while (!closing_) {
    wake_pending_ = false;
    std::vector<std::string> released_copies;
    Output output = step(traffic, released_copies);
    changed_.notify_all();
    if (output.disconnect) transport_.disconnect();
    if (output.connect) transport_.connect();
    for (std::string& message : output.messages) transport_.send(std::move(message));
    for (const std::uint64_t call : output.cancelled_calls) uploads_.cancel(call);
    for (UploadCall& call : output.calls) uploads_.start(std::move(call));
    copies_.erase(released_copies);
    const milliseconds until_deadline(output.deadline_ms - read_clocks().steady_ms);
    traffic = transport_.wait(std::clamp(until_deadline, milliseconds(0), longest_sleep));
  }
  uploads_.finish();
  transport_.finish(goodbye_timeout);
}

bool Driver::network_has_changed(Now now) {
  if (now.steady_ms - addresses_read_ms_ < longest_sleep.count()) return false;
  addresses_read_ms_ = now.steady_ms;
  const std::set<std::string> before = std::exchange(addresses_, local_addresses());
  return addresses_ != before;
}

Output Driver::step(const Traffic& traffic, std::vector<std::string>& released_copies) {
  // Timers are judged at the time when the socket was last read: a slow disk is not the server's silence.
  const Now now = read_clocks();
  const bool network_changed = network_has_changed(now);
  const std::lock_guard lock(mutex_);
  if (traffic.opened) core_->on_open();
  if (traffic.heard) core_->on_heard(now);
  if (!traffic.messages.empty()) core_->on_messages(now, traffic.messages);
  if (traffic.lost) core_->on_lost(now, traffic.lost->message, traffic.lost->code);
  if (network_changed) core_->on_network_change(now);
  if (core_->wipe() && !deleted_) deleted_ = delete_everything();
  released_copies = core_->files().take_released_copies();
  erasures_ = core_->ledger().erasures();
  Output output = core_->poll(now);
  if (output.fetch_token) {
    token_wanted_ = true;
    token_changed_.notify_all();
  }
  return output;
}

void Driver::run_token_fetcher() {
  while (true) {
    {
      std::unique_lock lock(mutex_);
      token_changed_.wait(lock, [&] { return token_wanted_ || closing_; });
      if (closing_) return;
      token_wanted_ = false;
    }
    const Result<std::string> token = fetch_token(token_source_);
    change([&](Core& core) -> Status {
      core.on_token(read_clocks(), token);
      return Done{};
    });
  }
}

}  // namespace bida::client
