#include "bench/busy/bystanders.hpp"

#include <future>
#include <thread>

#include <fmt/format.h>

#include <algorithm>

#include "bench/checker.hpp"
#include "bench/device.hpp"
#include "bench/schedule.hpp"

namespace bida::bench {
namespace {

constexpr std::uint64_t messages_per_query = 5;

}  // namespace

class Bystanders::Bystander final : public Device {
 public:
  Bystander(Bystanders& all, const Target& target, std::size_t user)
      : Device(all.loop_, target.setup(user, "")), all_(all), self_(user), chat_("user:" + target.name_of(user ^ 1U)) {}

  void send_next(Clock::time_point due) {
    std::string text;
    Stamp{self_, sent_++, due}.write(text, all_.plan_.text_bytes);
    ask(send_request(chat_, text), &all_.waits_.confirmed, due);
    // The `ok`, and the event in both inboxes.
    all_.awaited_ += 3;
  }

  void query(Clock::time_point due) {
    const bool wants_history = queries_++ % 2 == 0;
    ask(wants_history ? fmt::format(R"("type":"history","chat":"{}","limit":20)", chat_) : R"("type":"chats")",
        &all_.waits_.queried, due);
    ++all_.awaited_;
  }

 private:
  void handle_answer() override { --all_.awaited_; }

  void handle_text(std::string_view text) override {
    const Stamp stamp = Stamp::read(text, all_.plan_.text_bytes);
    if (stamp.sender / 2 != self_ / 2) throw std::runtime_error("a message reached a user outside its chat");
    check_next(expected_.at(stamp.sender % 2), stamp);
    --all_.awaited_;
    if (stamp.sender != self_) all_.waits_.received.add(Clock::now() - stamp.due);
  }

  Bystanders& all_;
  std::size_t self_;
  std::string chat_;
  std::uint64_t sent_ = 0;
  std::uint64_t queries_ = 0;
  std::array<std::uint64_t, 2> expected_{};  ///< from each of the pair
};

Bystanders::Bystanders(const Target& target, const Plan& plan) : plan_(plan) {
  for (std::size_t user = 0; user < plan.users; ++user)
    users_.push_back(std::make_unique<Bystander>(*this, target, user));
  wait_for_all([&] { return std::ranges::count(users_, false, &Bystander::welcomed); }, [&] { loop_.turn(idle_turn); });
}

Bystanders::~Bystanders() = default;

Bystanders::Waits Bystanders::run(const std::stop_token& stop) {
  const auto rate = static_cast<double>(plan_.rate);
  Schedule messages(rate);
  Schedule queries(rate / messages_per_query);
  PingRota pings(users_.size());
  std::size_t next_sender = 0;
  // Half a round away, so that a query does not always stand behind its user's own message.
  std::size_t next_asker = users_.size() / 2;
  do {
    const Clock::time_point now = Clock::now();
    while (const auto due = messages.take(now)) users_[next_sender++ % users_.size()]->send_next(*due);
    while (const auto due = queries.take(now)) users_[next_asker++ % users_.size()]->query(*due);
    while (const auto user = pings.take(now)) users_[*user]->keep_alive();
    loop_.turn_until(std::min(messages.next(), queries.next()));
  } while (!stop.stop_requested());
  wait_for_all([&] { return awaited_; }, [&] { loop_.turn(idle_turn); });
  return std::exchange(waits_, {});
}

Bystanders::Waits while_bystanders_chat(const Target& target, const Plan& plan,
                                        const std::function<void()>& meanwhile) {
  Bystanders bystanders(target, plan);
  std::packaged_task<Bystanders::Waits(std::stop_token)> chat(
      [&](const std::stop_token& stop) { return bystanders.run(stop); });
  std::future<Bystanders::Waits> waits = chat.get_future();
  std::jthread thread(std::move(chat));
  meanwhile();
  thread.request_stop();
  return waits.get();
}

}  // namespace bida::bench
