#include "bench/workloads.hpp"

#include <fmt/format.h>

#include <deque>

#include "bench/admin.hpp"

namespace bida::bench {
namespace {

std::string group_id(const Target& target, std::size_t group) {
  return fmt::format("{}-group-{}", target.prefix, group);
}

void create_groups(const Target& target, const Plan& plan) {
  Admin(target).run(plan.users / plan.chat_size, [&](std::size_t group) {
    std::vector<std::string> members;
    for (std::size_t i = 0; i < plan.chat_size; ++i) members.push_back(target.name_of(group * plan.chat_size + i));
    return create_group_request(group_id(target, group), members);
  });
}

/// Sends for its own share of the pairs. Nobody receives, so it checks that each `seq` is the next of its chat.
class SpreadWire final : public BidaWire {
 public:
  SpreadWire(Loop& loop, const Target& target, std::size_t user, Observer& observer, std::size_t pairs)
      : BidaWire(loop, target.setup(user, "", true), user, observer),
        prefix_(target.name_of(user)),
        chats_may_exist_(target.prefix_may_be_used),
        last_seqs_(pairs),
        picks_(std::random_device()()) {}

  void send(std::string_view text) override {
    const std::size_t from = picks_() % (2 * last_seqs_.size());
    unanswered_.push_back(from / 2);
    request(fmt::format(R"("type":"send","as":"{0}-{1}","chat":"user:{0}-{2}","text":"{3}")", prefix_, from, from ^ 1U,
                        text));
  }

 private:
  void check_ok(std::string_view frame) override {
    std::uint64_t& last_seq = last_seqs_[unanswered_.front()];
    unanswered_.pop_front();
    const std::uint64_t seq = number_after(frame, R"("seq")");
    const bool known = last_seq != 0 || !chats_may_exist_;
    if (known && seq != last_seq + 1) throw std::runtime_error("a message was lost, doubled or reordered");
    last_seq = seq;
  }

  std::string prefix_;
  bool chats_may_exist_;
  std::vector<std::uint64_t> last_seqs_;
  std::deque<std::size_t> unanswered_;
  std::minstd_rand picks_;
};

}  // namespace

BidaWire::Setup Target::setup(std::size_t user, std::string chat, bool admin) const {
  return {endpoints[user % endpoints.size()], make_token(name_of(user), admin), std::move(chat), random_ids};
}

WireFactory Target::pairs() const {
  return [this](Loop& loop, std::size_t user, Observer& observer) {
    return std::make_unique<BidaWire>(loop, setup(user, "user:" + name_of(user ^ 1U)), user, observer);
  };
}

Report run_chat(const Target& target, const Plan& plan) {
  Loop loop;
  return Load(loop, plan, target.pairs()).run();
}

Report run_groups(const Target& target, const Plan& plan) {
  create_groups(target, plan);
  Loop loop;
  const auto make_wire = [&](Loop& /*loop*/, std::size_t user, Observer& observer) {
    const std::string chat = "group:" + group_id(target, user / plan.chat_size);
    return std::make_unique<BidaWire>(loop, target.setup(user, chat), user, observer);
  };
  return Load(loop, plan, make_wire).run();
}

Report run_spread(const Target& target, Plan plan, std::size_t population) {
  plan.chat_size = 1;
  plan.senders_per_chat = 1;
  plan.own_copies = false;
  const std::size_t pairs = std::max<std::size_t>(population / 2 / plan.users, 1);
  Loop loop;
  const auto make_wire = [&](Loop& /*loop*/, std::size_t user, Observer& observer) {
    return std::make_unique<SpreadWire>(loop, target, user, observer, pairs);
  };
  return Load(loop, plan, make_wire).run();
}

Report run_idle(const Target& target, Plan plan) {
  plan.senders_per_chat = plan.rate = plan.messages = 0;
  const Usage before = Usage::of(plan.server_pid);
  Loop loop;
  Load load(loop, plan, target.pairs());
  load.run();
  Report report;
  const auto connections = static_cast<double>(plan.users);
  report.add("connections", "connections", connections);
  if (plan.server_pid != 0) {
    const double grown = Usage::of(plan.server_pid).resident_bytes - before.resident_bytes;
    report.add("bytesPerConnection", "server memory per connection (bytes)", grown / connections);
  }
  return report;
}

}  // namespace bida::bench
