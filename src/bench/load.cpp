#include "bench/load.hpp"

#include <fmt/format.h>

#include "bench/checker.hpp"

namespace bida::bench {

using namespace std::chrono_literals;

namespace {

constexpr std::uint64_t seconds_between_pings = 15;

}  // namespace

void wait_for_all(const std::function<std::uint64_t()>& missing, const std::function<void()>& turn,
                  std::chrono::seconds patience) {
  Clock::time_point progress_at = Clock::now();
  for (std::uint64_t before = missing(); before > 0;) {
    turn();
    const std::uint64_t after = missing();
    if (after != before) progress_at = Clock::now();
    before = after;
    if (Clock::now() - progress_at > patience) fail_lost(after);
  }
}

Load::Load(Loop& loop, const Plan& plan, const WireFactory& make_wire) : loop_(loop), plan_(plan), users_(plan.users) {
  for (std::size_t user = 0; user < users_.size(); ++user) {
    users_[user] = {make_wire(loop, user, *this), 0, 0, std::vector<std::uint64_t>(plan.senders_per_chat)};
    if (user % plan.chat_size < plan.senders_per_chat) senders_.push_back(user);
    if ((user + 1) % connecting_at_once != 0 && user + 1 != users_.size()) continue;
    show_progress(fmt::format("connecting: {} of {}", user + 1, users_.size()));
    wait_for_all([&] { return user + 1 - ready_; }, [&] { loop_.turn(idle_turn); });
  }
}

void Load::on_ready(std::size_t /*user*/) {
  ++ready_;
}

void Load::on_confirmed(std::size_t user) {
  ++users_[user].confirmed;
  if (users_[user].confirmed > users_[user].sent) throw std::runtime_error("a message was confirmed twice");
  ++confirmed_;
  if (sending_ && plan_.rate == 0 && !plan_.awaits_delivery) send(user, Clock::now());
}

void Load::on_received(std::size_t user, std::string_view text) {
  const Stamp stamp = Stamp::read(text, plan_.text_bytes);
  const std::size_t place = stamp.sender % plan_.chat_size;
  if (stamp.sender / plan_.chat_size != user / plan_.chat_size || place >= plan_.senders_per_chat) {
    throw std::runtime_error("a message reached a user outside its chat");
  }
  check_next(users_[user].expected[place], stamp);
  if (stamp.sender == user) {
    ++own_copies_;
    return;
  }
  ++deliveries_;
  latency_.add(Clock::now() - stamp.due);
}

void Load::send(std::size_t user, Clock::time_point due) {
  Stamp{user, users_[user].sent++, due}.write(text_, plan_.text_bytes);
  users_[user].wire->send(text_);
  ++sent_;
  if (sent_ == plan_.messages) sending_ = false;
}

void Load::start() {
  sending_ = true;
  started_ = Clock::now();
  next_tick_ = started_ + 1s;
  for (std::size_t round = 0; round < plan_.in_flight && plan_.rate == 0; ++round) {
    for (const std::size_t sender : senders_) {
      if (sending_) send(sender, started_);
    }
  }
}

void Load::turn() {
  const Clock::time_point now = Clock::now();
  while (sending_ && plan_.rate > 0) {
    const std::chrono::duration<double> offset(static_cast<double>(sent_) / static_cast<double>(plan_.rate));
    const Clock::time_point due = started_ + std::chrono::duration_cast<Clock::duration>(offset);
    if (due > now) break;
    send(senders_[sent_ % senders_.size()], due);
  }
  while (sending_ && plan_.rate == 0 && plan_.awaits_delivery &&
         sent_ - completed() < plan_.in_flight * senders_.size()) {
    send(senders_[sent_ % senders_.size()], now);
  }
  if (now >= next_tick_) tick(now);
  // An open loop spins, since a sleep's own lateness would count as the server's.
  loop_.turn(sending_ && plan_.rate > 0 ? 0ms : idle_turn);
}

void Load::tick(Clock::time_point now) {
  next_tick_ = now + 1s;
  const std::uint64_t done = completed();
  show_progress(fmt::format("{} s: {} messages, {} in the last second", ++ticks_, done, done - completed_at_tick_));
  completed_at_tick_ = done;
  for (std::size_t user = ticks_ % seconds_between_pings; user < users_.size(); user += seconds_between_pings) {
    if (users_[user].sent == 0 || plan_.rate > 0) users_[user].wire->keep_alive();
  }
}

std::uint64_t Load::completed() const {
  return plan_.chat_size == 1 ? confirmed_ : std::min(confirmed_, deliveries_ / (plan_.chat_size - 1));
}

void Load::run_for(std::chrono::milliseconds duration) {
  for (const Clock::time_point end = Clock::now() + duration; Clock::now() < end;) turn();
}

void Load::drain() {
  sending_ = false;
  const auto missing = [&] {
    return sent_ * plan_.chat_size - confirmed_ - deliveries_ + (plan_.own_copies ? sent_ - own_copies_ : 0);
  };
  wait_for_all(missing, [&] { turn(); });
  show_progress("");
}

Report Load::run() {
  start();
  if (plan_.messages == 0) run_for(plan_.warmup);
  latency_ = {};
  const Clock::time_point began = Clock::now();
  const Usage usage_before = Usage::of(plan_.server_pid);
  const std::uint64_t completed_before = completed();
  if (plan_.messages == 0) {
    run_for(plan_.duration);
  } else {
    wait_for_all([&] { return plan_.messages - completed(); }, [&] { turn(); });
  }
  const double seconds = std::chrono::duration<double>(Clock::now() - began).count();
  const Usage usage = Usage::of(plan_.server_pid);
  const auto messages = static_cast<double>(completed() - completed_before);
  // What is still on its way may be the slowest, and belongs in the percentiles.
  drain();

  Report report;
  report.add("messages", "messages", messages);
  report.add("seconds", "seconds", seconds, 2);
  report.add("messagesPerSecond", "messages a second", messages / seconds);
  if (plan_.chat_size > 2) {
    const auto recipients = static_cast<double>(plan_.chat_size - 1);
    report.add("deliveriesPerSecond", "deliveries a second", messages * recipients / seconds);
  }
  report.add_latency(latency_);
  if (plan_.server_pid != 0) report.add_usage(usage_before, usage, messages);
  return report;
}

}  // namespace bida::bench
