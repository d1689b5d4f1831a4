#include "bus/nats/nats_bus.hpp"

#include <pthread.h>

#include <utility>

namespace bida::bus {

using namespace std::chrono_literals;

namespace {

constexpr std::size_t max_unsent_notices = 131072;
constexpr std::size_t max_unsent_text_bytes = std::size_t{64} * 1024 * 1024;
constexpr auto reconnect_pause = 500ms;
/// An idle link is tried this often, so that its loss is noticed.
constexpr auto link_check_period = 1s;

}  // namespace

NatsBus::NatsBus(Options options) : options_(std::move(options)) {
  on_message_ = [this](std::string_view payload) {
    if (std::optional<Notice> notice = decode_notice(payload)) options_.on_notice(std::move(*notice));
  };
  thread_ = std::thread([this] { run(); });
  pthread_setname_np(thread_.native_handle(), "bida-bus");
}

NatsBus::~NatsBus() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  work_came_.notify_one();
  thread_.join();
  NatsLink::stop_library();
}

void NatsBus::listen(Audience audience, const std::string& user, bool on) {
  const std::lock_guard lock(mutex_);
  if (waiting_.empty()) work_came_.notify_one();
  waiting_.listening[{audience, user}] = on;
}

void NatsBus::tell(Audience audience, Notice notice) {
  const std::lock_guard lock(mutex_);
  if (waiting_.empty()) work_came_.notify_one();
  if (waiting_.notices.size() >= max_unsent_notices) return;
  if (waiting_.text_bytes + notice.text.size() > max_unsent_text_bytes) return;
  waiting_.text_bytes += notice.text.size();
  waiting_.notices.emplace_back(audience, std::move(notice));
}

void NatsBus::run() {
  for (bool last = false; !last;) {
    std::unique_lock lock(mutex_);
    if (link_) {
      work_came_.wait_for(lock, link_check_period, [&] { return stopping_ || !waiting_.empty(); });
    } else if (in_trouble_) {
      work_came_.wait_for(lock, reconnect_pause, [&] { return stopping_.load(); });
    }
    Work work = std::exchange(waiting_, {});
    last = stopping_;
    lock.unlock();

    for (const auto& [topic, on] : work.listening) {
      if (on) topics_.insert(topic);
      if (!on) topics_.erase(topic);
    }
    try {
      if (!link_ && !last) connect();
      if (link_) carry_out(work);
    } catch (const NatsLink::Broken& broken) {
      up_ = false;
      link_.reset();
      if (!in_trouble_) options_.on_trouble(broken.what());
      in_trouble_ = true;
    }
  }
  link_.reset();
}

// One server at a time, so that a stop waits for one attempt at most.
void NatsBus::open_link() {
  std::string causes;
  for (const std::string& url : options_.urls) {
    try {
      link_.emplace(url, "bida node " + options_.node_id, on_message_);
      return;
    } catch (const NatsLink::Broken& broken) {
      causes.append(causes.empty() ? "" : "; ").append(broken.what());
    }
    if (stopping_) break;
  }
  throw NatsLink::Broken(causes);
}

void NatsBus::connect() {
  open_link();
  for (const Topic& topic : topics_) link_->subscribe(subject(topic));
  link_->flush();
  up_ = true;
  if (in_trouble_) options_.on_trouble(std::nullopt);
  in_trouble_ = false;
  options_.on_notice({Notice::Kind::wake_all});
}

// Subscriptions go first, so that the answer to an `ask` finds one.
void NatsBus::carry_out(Work& work) {
  for (const auto& [topic, on] : work.listening) {
    if (on) link_->subscribe(subject(topic));
    if (!on) link_->unsubscribe(subject(topic));
  }
  for (auto& [audience, notice] : work.notices) {
    if (notice.kind == Notice::Kind::presence) notice.from = options_.node_id;
    link_->publish(subject_of(options_.cluster_id, audience, notice.user), encode_notice(notice));
  }
  link_->flush();
  // A commit since the engine first read that inbox may have been announced before the subscription stood.
  for (const auto& [topic, on] : work.listening) {
    if (on && topic.first == Audience::holders) options_.on_notice({Notice::Kind::wake, topic.second});
  }
}

std::string NatsBus::subject(const Topic& topic) const {
  return subject_of(options_.cluster_id, topic.first, topic.second);
}

}  // namespace bida::bus
