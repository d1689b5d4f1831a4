#include "bench/day/traffic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bench/device.hpp"

namespace bida::bench {
namespace {

/// What goes with every 100 messages.
constexpr std::size_t messages_in_mix = 100;
constexpr std::size_t reads_in_mix = 30;
constexpr std::size_t histories_in_mix = 10;
constexpr std::size_t returns_in_mix = 10;
constexpr std::size_t actions_in_mix = messages_in_mix + reads_in_mix + histories_in_mix + returns_in_mix;

/// Where those messages go, in the order of Tie.
constexpr std::array<std::size_t, ties> messages_by_tie{45, 30, 10, 14, 1};

/// A server that owes the answers to this many seconds of requests has missed any aim for latency.
constexpr double far_behind_seconds = 1;
/// How many phones are looked at to find one that can leave.
constexpr std::size_t leavers_tried = 100;

/// `share` is below messages_in_mix.
Tie tie_at(std::size_t share) {
  std::size_t tie = 0;
  while (share >= messages_by_tie.at(tie)) {
    share -= messages_by_tie.at(tie);
    ++tie;
  }
  return static_cast<Tie>(tie);
}

}  // namespace

double Stretch::worst_p99_ms() const {
  double worst = 0;
  for (const Histogram* waits : {&received, &confirmed, &reads, &histories, &returns}) {
    worst = std::max(worst, waits->quantile_ms(0.99));
  }
  return worst;
}

class Traffic::Phone final : public Device {
 public:
  Phone(Traffic& traffic, Setup setup, std::size_t place, std::size_t user)
      : Device(traffic.loop_, std::move(setup)), traffic_(traffic), place_(place), owner_(user) {
    traffic_.ledger_.set_connected(user, true);
  }

  [[nodiscard]] std::size_t owner() const { return owner_; }
  [[nodiscard]] bool has_unread() const { return unread_seq_ != 0; }
  /// A phone that left earlier would have to send its requests again, and would hide a message that never comes.
  [[nodiscard]] bool may_leave() const { return unanswered() == 0 && traffic_.ledger_.owed_to(owner_) == 0; }

  void ask_timed(std::string_view fields, Histogram& waits, Clock::time_point due) {
    ++traffic_.unanswered_;
    ask(fields, &waits, due);
  }

  void mark_read(Clock::time_point due) {
    ask_timed(fmt::format(R"("type":"read","chat":"{}","seq":{})", unread_chat_, unread_seq_), traffic_.stretch_.reads,
              due);
    unread_seq_ = 0;
  }

 private:
  void handle_answer() override { --traffic_.unanswered_; }

  void check_message(std::string_view frame) override {
    const auto arrival = traffic_.ledger_.check(owner_, string_after(frame, R"("text")"));
    if (!arrival || arrival->sender == owner_) return;
    if (arrival->due >= connected_at_) traffic_.stretch_.received.add(Clock::now() - arrival->due);
    if (!has_unread()) traffic_.with_unread_.push_back(place_);
    unread_chat_ = string_after(frame, R"("chat")");
    unread_seq_ = number_after(frame, R"("seq")");
  }

  Traffic& traffic_;
  std::size_t place_;
  std::size_t owner_;
  Clock::time_point connected_at_ = Clock::now();
  std::string unread_chat_;
  std::uint64_t unread_seq_ = 0;
};

Traffic::Traffic(const Target& target, const Plan& plan, std::size_t population)
    : target_(target),
      population_(target, population),
      ledger_(population_, plan.text_bytes),
      cursors_(population),
      pings_(plan.users) {
  while (phones_.size() < plan.users) {
    const std::size_t first = phones_.size();
    show_progress(fmt::format("connecting: {} of {}", first, plan.users));
    for (std::size_t place = first; place < std::min(first + connecting_at_once, plan.users); ++place) {
      const std::size_t user = pick_absent_user();
      phones_.push_back(std::make_unique<Phone>(*this, target_.setup(user, ""), place, user));
    }
    const auto waiting = [&] { return std::ranges::count(std::span(phones_).subspan(first), false, &Phone::welcomed); };
    wait_for_all(waiting, [&] { loop_.turn(idle_turn); });
  }
  show_progress("");
}

Traffic::~Traffic() = default;

Stretch Traffic::run(double rate, std::chrono::milliseconds duration, WhenBehind when_behind) {
  stretch_ = {};
  const double actions_per_second = rate * actions_in_mix / messages_in_mix;
  Schedule schedule(actions_per_second);
  const Clock::time_point began = schedule.next();
  const Clock::time_point end = began + duration;
  while (schedule.next() < end && !stretch_.overrun) {
    const Clock::time_point now = Clock::now();
    while (const auto due = schedule.take(std::min(now, end))) act(*due);
    keep_alive(now);
    loop_.turn_until(schedule.next());
    const bool far_behind = static_cast<double>(unanswered_) > actions_per_second * far_behind_seconds;
    stretch_.overrun = far_behind && when_behind == WhenBehind::stop;
  }
  stretch_.seconds = std::chrono::duration<double>(schedule.next() - began).count();
  const auto turn = [&] {
    keep_alive(Clock::now());
    loop_.turn(idle_turn);
  };
  wait_for_all([&] { return unanswered_ + ledger_.owed_to_connected(); }, turn);
  return stretch_;
}

void Traffic::keep_alive(Clock::time_point now) {
  while (const auto place = pings_.take(now)) phones_[*place]->keep_alive();
}

void Traffic::act(Clock::time_point due) {
  const std::size_t share = random_() % actions_in_mix;
  if (share < messages_in_mix) {
    send(tie_at(share), due);
  } else if (share < messages_in_mix + reads_in_mix) {
    mark_read(due);
  } else if (share < messages_in_mix + reads_in_mix + histories_in_mix) {
    ask_history(due);
  } else {
    replace_a_phone(due);
  }
}

void Traffic::send(Tie tie, Clock::time_point due) {
  Phone& phone = pick_phone();
  if (Population::is_group(tie) && phone.owner() >= population_.users_in_groups()) tie = Tie::peer;
  const std::string_view text = ledger_.write(phone.owner(), tie, due);
  phone.ask_timed(send_request(population_.chat(phone.owner(), tie), text), stretch_.confirmed, due);
}

void Traffic::mark_read(Clock::time_point due) {
  while (!with_unread_.empty()) {
    Phone& phone = *phones_[with_unread_.front()];
    with_unread_.pop_front();
    if (phone.has_unread()) return phone.mark_read(due);
  }
}

void Traffic::ask_history(Clock::time_point due) {
  Phone& phone = pick_phone();
  Tie tie = tie_at(random_() % messages_in_mix);
  if (Population::is_group(tie) && phone.owner() >= population_.users_in_groups()) tie = Tie::peer;
  phone.ask_timed(fmt::format(R"("type":"history","chat":"{}")", population_.chat(phone.owner(), tie)),
                  stretch_.histories, due);
}

void Traffic::replace_a_phone(Clock::time_point due) {
  const std::size_t first_tried = random_() % phones_.size();
  for (std::size_t tried = 0; tried < leavers_tried; ++tried) {
    const std::size_t place = (first_tried + tried) % phones_.size();
    std::unique_ptr<Phone>& phone = phones_[place];
    if (!phone->may_leave()) continue;
    const std::size_t user = pick_absent_user();
    cursors_[phone->owner()] = phone->cursor();
    ledger_.set_connected(phone->owner(), false);
    BidaWire::Setup setup = target_.setup(user, "");
    setup.after = cursors_[user].to_json();
    phone = std::make_unique<Phone>(*this, std::move(setup), place, user);
    phone->ask_timed(R"("type":"chats")", stretch_.returns, due);
    return;
  }
}

// Half of the picks go to a tenth of the phones.
Traffic::Phone& Traffic::pick_phone() {
  const std::size_t among = random_() % 2 == 0 ? phones_.size() : (phones_.size() + 9) / 10;
  return *phones_[random_() % among];
}

// Zipf's law: a user's chance is inversely proportional to their number.
std::size_t Traffic::pick_absent_user() {
  std::uniform_real_distribution<double> exponent(0, std::log(static_cast<double>(population_.size() + 1)));
  for (;;) {
    const auto user = static_cast<std::size_t>(std::exp(exponent(random_))) - 1;
    if (user < population_.size() && !ledger_.connected(user)) return user;
  }
}

}  // namespace bida::bench
