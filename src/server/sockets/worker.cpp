#include "server/sockets/worker.hpp"

#include <algorithm>
#include <boost/asio/post.hpp>
#include <utility>

#include "server/clock.hpp"
#include "server/metrics/thread_meter.hpp"

namespace bida::server {
namespace {

/// A client that means well has shown its token by then.
constexpr std::chrono::seconds stranger_grace(1);
constexpr std::size_t calls_in_a_busy_round = 32;
/// Under a steady load the sockets are never all drained, and a message waits several times as long as this. Gathering
/// for 25 ms would raise the top rate by about a tenth, and double the waits at half of it.
constexpr std::chrono::milliseconds longest_gathering(4);
/// The engine gathers acknowledgements for far longer than this, so one is not worth waking it for.
constexpr std::chrono::milliseconds longest_ack_wait(20);
constexpr std::size_t most_acks_waiting = 64;

bool is_ack(const model::Call& call) {
  return std::holds_alternative<protocol::Ack>(call.what);
}

}  // namespace

Peer::Peer(Worker& worker) : worker_(worker), alarm_(worker.executor()) {
  ++worker_.shared().sockets;
}

Peer::~Peer() {
  --worker_.shared().sockets;
}

void Peer::set_alarm(model::Instant deadline) {
  if (deadline >= alarm_at_) return;
  alarm_at_ = deadline;
  alarm_.expires_at(deadline);
  alarm_.async_wait([self = shared_from_this(), deadline](SocketError cancelled) {
    if (cancelled || self->alarm_at_ != deadline) return;
    self->alarm_at_ = model::never;
    self->handle_alarm();
  });
}

void Peer::cancel_alarm() {
  alarm_at_ = model::never;
  alarm_.cancel();
}

void Peer::take_share(model::ConnectionId id, model::Instant now) {
  const auto evict_it = [&worker = worker_, id](protocol::Bye bye) { worker.evict(id, std::move(bye)); };
  share_.emplace(worker_.shared().shares, evict_it, now);
}

Worker::Worker(Shared& shared, delivery::Host host, ThreadMeter& meter, std::size_t index, std::size_t count)
    : shared_(shared), host_(std::move(host)), meter_(meter), work_(executor()), last_id_(index), id_step_(count) {
  host_.meter = &meter;
}

// Replies that come while this thread is behind join those that wait, so that a socket gets them in one write.
void Worker::deliver(std::vector<model::Reply> replies) {
  std::unique_lock lock(replies_mutex_);
  waiting_replies_.push_back(std::move(replies));
  if (waiting_replies_.size() > 1) return;
  lock.unlock();
  asio::post(context_, [this] { handle_replies(); });
}

void Worker::handle_replies() {
  std::unique_lock lock(replies_mutex_);
  std::vector<std::vector<model::Reply>> deliveries = std::exchange(waiting_replies_, {});
  lock.unlock();
  const model::Now now = read_clock();
  std::vector<std::shared_ptr<Peer>> touched;
  for (std::vector<model::Reply>& replies : deliveries) {
    meter_.note_replies(replies);
    for (model::Reply& reply : replies) {
      const auto peer = peers_.find(reply.connection);
      if (peer == peers_.end()) {
        const auto* answer = std::get_if<model::Answer>(&reply.what);
        if (answer != nullptr) host_.rate_limiter->charge_unclaimed(*answer, now.steady);
        continue;
      }
      if (touched.empty() || touched.back() != peer->second) touched.push_back(peer->second);
      touched.back()->handle_reply(std::move(reply), now);
    }
  }
  for (const auto& peer : touched) peer->flush();
}

void Worker::shut_down() {
  asio::post(context_, [this] {
    stopping_ = true;
    for (const auto& peer : all_peers()) peer->shut_down();
    // Each peer has a deadline of its own, which keeps the loop running until it is gone.
    work_.reset();
  });
}

void Worker::drop_strangers() {
  asio::post(context_, [this] {
    const model::Instant cutoff = std::chrono::steady_clock::now() - stranger_grace;
    for (const auto& peer : all_peers()) {
      if (peer->stranger_since() < cutoff) peer->drop();
    }
  });
}

void Worker::evict(model::ConnectionId id, protocol::Bye bye) {
  asio::post(context_, [this, id, bye = std::move(bye)] {
    const auto found = peers_.find(id);
    if (found == peers_.end()) return;
    const std::shared_ptr<Peer> peer = found->second;
    peer->evict(bye);
  });
}

std::vector<std::shared_ptr<Peer>> Worker::all_peers() const {
  std::vector<std::shared_ptr<Peer>> all;
  all.reserve(peers_.size());
  for (const auto& [id, peer] : peers_) all.push_back(peer);
  return all;
}

void Worker::add(model::ConnectionId id, std::shared_ptr<Peer> peer) {
  peers_.emplace(id, std::move(peer));
}

void Worker::remove(model::ConnectionId id) {
  peers_.erase(id);
  submit_soon();
}

void Worker::submit_soon() {
  if (host_.calls.empty() || submit_posted_) return;
  if (host_.calls.size() <= most_acks_waiting && std::ranges::all_of(host_.calls, is_ack)) return submit_acks_later();
  submit_posted_ = true;
  gather_and_submit(0, std::chrono::steady_clock::now() + longest_gathering);
}

void Worker::submit_acks_later() {
  if (ack_timer_runs_) return;
  ack_timer_runs_ = true;
  ack_timer_.expires_after(longest_ack_wait);
  ack_timer_.async_wait([this](SocketError /*cancelled*/) {
    ack_timer_runs_ = false;
    if (!host_.calls.empty() && !submit_posted_) shared_.engine.submit(host_.calls);
  });
}

// Asio takes 128 ready sockets at a time. While each such round brings many calls, more sockets are ready, and what
// goes into one batch shares its commit, its rows and its packets.
void Worker::gather_and_submit(std::size_t calls_before, model::Instant deadline) {
  asio::post(context_, [this, calls_before, deadline] {
    const std::size_t calls = host_.calls.size();
    const bool was_busy = calls >= calls_before + calls_in_a_busy_round;
    if (was_busy && std::chrono::steady_clock::now() < deadline) return gather_and_submit(calls, deadline);
    submit_posted_ = false;
    shared_.engine.submit(host_.calls);
  });
}

}  // namespace bida::server
