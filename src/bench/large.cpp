// One large group, from its enrolment to a burst for those who are online.

#include <fmt/format.h>

#include "bench/admin.hpp"
#include "bench/busy/bystanders.hpp"
#include "bench/checker.hpp"
#include "protocol/limits.hpp"

namespace bida::bench {
namespace {

constexpr std::size_t small_group_size = 12;
constexpr std::size_t bystanders = 100;
constexpr std::uint64_t bystander_rate = 500;
constexpr std::uint64_t single_sends = 1000;

double ms_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

struct Returner final : Observer {
  std::size_t text_bytes = 0;
  bool is_welcomed = false;
  std::uint64_t received = 0;

  void on_ready(std::size_t /*user*/) override { is_welcomed = true; }
  void on_received(std::size_t /*user*/, std::string_view text) override {
    check_next(received, Stamp::read(text, text_bytes));
  }
};

class LargeRun {
 public:
  LargeRun(const Target& target, const Plan& plan, std::size_t members)
      : target_(target), plan_(plan), members_(members), large_(target.prefix + "-large") {}

  Report run() {
    enrol_among_bystanders();
    const std::string small = target_.prefix + "-small";
    std::vector<std::string> few = names(members_, members_ + small_group_size - 1);
    few.push_back(target_.name_of(0));
    Admin(target_).ask(create_group_request(small, few));
    time_burst(small, "small", "to 12");
    time_return(members_ - 1, 0, "attachEmptyMs", "welcome with nothing missed (ms)");
    time_burst(large_, "large", "to the group");
    time_return(members_ - 2, plan_.messages, "attachMs", "welcome after those messages (ms)");
    report_.add("smallSendMs", "one send at a time to 12 (ms)", time_sends(small, single_sends, 1), 3);
    report_.add("largeSendMs", "one send at a time to the group (ms)", time_sends(large_, single_sends, 1), 3);

    Plan online = plan_;
    online.messages = 0;
    online.chat_size = online.users;
    // A large group answers its senders without waiting for its readers, so they would only fall further behind.
    online.awaits_delivery = true;
    Loop loop;
    report_.add_all(Load(loop, online, wires_to(large_)).run());
    return report_;
  }

 private:
  [[nodiscard]] std::vector<std::string> names(std::size_t first, std::size_t end) const {
    std::vector<std::string> all;
    for (std::size_t user = first; user < end; ++user) all.push_back(target_.name_of(user));
    return all;
  }

  [[nodiscard]] WireFactory wires_to(const std::string& group) const {
    return [this, group](Loop& loop, std::size_t user, Observer& observer) {
      return std::make_unique<BidaWire>(loop, target_.setup(user, "group:" + group), user, observer);
    };
  }

  /// Gives the milliseconds that it took.
  double enrol(Admin& admin, std::size_t first, std::size_t end) const {
    const Clock::time_point start = Clock::now();
    admin.enrol(large_, first, end);
    return ms_since(start);
  }

  void enrol_among_bystanders() {
    Target others = target_;
    others.prefix += "-live";
    report_.add("members", "members", static_cast<double>(members_));
    const Plan chat{.users = bystanders, .text_bytes = plan_.text_bytes, .rate = bystander_rate};
    const Bystanders::Waits waits = while_bystanders_chat(others, chat, [this] {
      Admin admin(target_);
      admin.ask(create_group_request(large_, {}));
      report_.add("firstHalfMs", "enrolling the first half (ms)", enrol(admin, 0, members_ / 2));
      report_.add("secondHalfMs", "enrolling the second half (ms)", enrol(admin, members_ / 2, members_));
    });
    report_.add("bystanderP50Ms", "bystanders meanwhile, p50 (ms)", waits.received.quantile_ms(0.5), 2);
    report_.add("bystanderMaxMs", "bystanders meanwhile, longest (ms)", waits.received.quantile_ms(1), 2);
  }

  /// One member sends, and no other is connected. Gives the milliseconds for each message.
  double time_sends(const std::string& group, std::uint64_t count, std::size_t in_flight) {
    Loop loop;
    Load load(loop,
              {.users = 1,
               .chat_size = 1,
               .senders_per_chat = 1,
               .text_bytes = plan_.text_bytes,
               .in_flight = in_flight,
               .messages = count},
              wires_to(group));
    const Clock::time_point start = Clock::now();
    load.run();
    return ms_since(start) / static_cast<double>(count);
  }

  void time_burst(const std::string& group, const std::string& key, const std::string& label) {
    const protocol::Limits limits;
    const std::size_t in_flight = std::min(limits.unanswered_requests, limits.unanswered_bytes / 2 / plan_.text_bytes);
    const Usage before = Usage::of(plan_.server_pid);
    const double ms = time_sends(group, plan_.messages, in_flight);
    report_.add(key + "BurstUs", fmt::format("a send of a burst {} (us)", label), ms * 1000, 1);
    if (plan_.server_pid == 0) return;
    const double written = Usage::of(plan_.server_pid).written_bytes - before.written_bytes;
    report_.add(key + "BurstBytes", "  written to disk for it (bytes)", written / static_cast<double>(plan_.messages));
  }

  /// A member connects for the first time, and must get all that was sent.
  void time_return(std::size_t user, std::uint64_t messages, std::string key, std::string label) {
    Returner returner;
    returner.text_bytes = plan_.text_bytes;
    BidaWire::Setup setup = target_.setup(user, "");
    setup.after = BidaWire::oldest;
    Loop loop;
    const Clock::time_point start = Clock::now();
    const BidaWire wire(loop, setup, user, returner);
    const auto turn = [&] { loop.turn(idle_turn); };
    wait_for_all([&] { return returner.is_welcomed ? 0 : 1; }, turn);
    report_.add(std::move(key), std::move(label), ms_since(start), 2);
    wait_for_all([&] { return messages - std::min(messages, returner.received); }, turn);
  }

  const Target& target_;
  const Plan& plan_;
  std::size_t members_;
  std::string large_;  ///< the group's id
  Report report_;
};

}  // namespace

Report run_large(const Target& target, const Plan& plan, std::size_t members) {
  return LargeRun(target, plan, members).run();
}

}  // namespace bida::bench
