// The gate in front of a real engine, with devices, batches and the back end's answers in a seeded order.

#include "hooks/gate.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "engine/manual_driver.hpp"
#include "store/local/journal_store.hpp"
#include "store/memory_disk.hpp"

namespace bida::hooks {
namespace {

constexpr std::uint64_t requests_per_device = 12;

protocol::Request send_request(std::uint64_t id) {
  protocol::ObjectWriter frame("send");
  frame.string("id", std::to_string(id)).string("chat", "user:omar").string("text", "hi");
  return *protocol::parse_request(protocol::Json::parse(frame.take()).value_or(protocol::Json()), {});
}

/// Two devices of each user send the same requests, and resend what is unanswered after each reconnect.
class GatedServer {
 public:
  explicit GatedServer(unsigned seed) : dice_(seed), checks_fail_(seed % 2 == 0) {
    for (const char* user : {"mei", "mei", "zoe", "zoe"}) connect(devices_.emplace_back(Device{user}));
  }

  void step(bool faults) {
    now_ += std::chrono::milliseconds(50);
    const auto roll = dice_() % 20;
    if (roll < 10) return run_batch();
    if (roll < 19) return answer_a_check(faults && checks_fail_ && roll == 10);
    if (faults) reconnect(devices_[dice_() % devices_.size()]);
  }

  [[nodiscard]] bool done() const {
    return std::ranges::all_of(devices_, [](const Device& device) { return device.answered == requests_per_device; });
  }

 private:
  struct Device {
    std::string user;
    model::ConnectionId connection = 0;
    std::uint64_t answered = 0;
  };

  /// Every third request is rejected.
  static bool is_bad(std::uint64_t index) { return index % 3 == 0; }

  void connect(Device& device) {
    device.connection = ++last_connection_;
    gate_.handle({device.connection, model::Open{.caller = {device.user}, .device = dice_() % 2 == 0}});
    for (std::uint64_t index = device.answered; index < requests_per_device; ++index) {
      gate_.handle({device.connection, send_request(index)});
    }
  }

  void reconnect(Device& device) {
    gate_.handle({device.connection, model::Close{}});
    connect(device);
  }

  void run_batch() {
    driver_.step(engine_, {});
    std::vector<model::Reply> replies = std::exchange(driver_.replies, {});
    for (model::Reply& reply : replies) gate_.observe(reply);
    gate_.handle_time(now_);
    gate_.look_up_ids(store_);
    for (Post& post : gate_.take_posts(0)) {
      // Once checks have failed, a later request may be asked about as a control too.
      EXPECT_TRUE(asked_.insert(post.id).second || any_failed_) << "asked again: " << post.body;
      checks_.push_back(std::move(post));
    }
    for (const model::Reply& reply : replies) deliver(reply);
  }

  void deliver(const model::Reply& reply) {
    const auto device = std::ranges::find(devices_, reply.connection, &Device::connection);
    if (device == devices_.end()) return;
    if (std::holds_alternative<protocol::Bye>(reply.what)) return reconnect(*device);
    const auto* answer = std::get_if<model::Answer>(&reply.what);
    if (answer == nullptr) return;
    const protocol::Json frame = protocol::Json::parse(answer->frame).value_or(protocol::Json());
    const std::uint64_t index = device->answered++;
    EXPECT_EQ(frame["id"].string(), std::to_string(index));
    EXPECT_EQ(frame["code"].string(), is_bad(index) ? "rejected" : "");
    EXPECT_EQ(frame["seq"].integer().value_or(0), is_bad(index) ? 0 : index - index / 3);
  }

  void answer_a_check(bool fails) {
    if (checks_.empty()) return;
    std::swap(checks_[dice_() % checks_.size()], checks_.back());
    const Post post = std::move(checks_.back());
    checks_.pop_back();
    const protocol::Json body = protocol::Json::parse(post.body).value_or(protocol::Json());
    const bool bad = is_bad(std::stoull(std::string(body["data"]["id"].string())));
    any_failed_ = any_failed_ || fails;
    gate_.handle({post.ticket, true, fails ? 500 : 200, bad ? R"({"action":"reject"})" : R"({"action":"allow"})"},
                 now_);
  }

  std::mt19937 dice_;
  bool checks_fail_;
  test::MemoryDisk disk_;
  store::JournalStore store_{disk_, {.new_hash_key = "0123456789abcdef"}};
  test::ManualDriver driver_;
  engine::Engine engine_{store_, nullptr, driver_, {}};
  Settings settings_;
  protocol::Limits limits_;
  Gate gate_{settings_, limits_, [this](model::Call call) { engine_.handle(std::move(call), {}); },
             [](std::string_view) {}};
  std::vector<Device> devices_;
  model::ConnectionId last_connection_ = 0;
  std::vector<Post> checks_;
  std::set<std::string> asked_;
  bool any_failed_ = false;
  model::Instant now_;
};

TEST(Gate, EachRequestIsCheckedOnceAndAppliedInOrderHoweverConnectionsComeAndGo) {
  for (unsigned seed = 0; seed < 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    GatedServer server(seed);
    for (int step = 0; step < 2000 && !server.done(); ++step) server.step(step < 300);
    EXPECT_TRUE(server.done());
  }
}

/// Many more users than there are turns, each with one request, where an outage allows.
class CrowdedGate : public testing::Test {
 protected:
  static constexpr std::size_t users = 2000;

  CrowdedGate() {
    for (model::ConnectionId id = 1; id <= users; ++id) {
      gate_.handle({id, model::Open{{std::to_string(id)}}});
      model::Reply opened{id, model::Opened{}};
      gate_.observe(opened);
      gate_.handle({id, send_request(1)});
    }
    gate_.look_up_ids(store_);
  }

  /// Answers the checks under way, and then those that follow, until none is left. Gives the number of such rounds.
  std::size_t answer_all(const std::function<long(std::uint64_t ticket)>& status) {
    for (std::size_t rounds = 0;; ++rounds) {
      const std::vector<Post> posts = gate_.take_posts(0);
      if (posts.empty()) return rounds;
      EXPECT_LE(posts.size(), max_checks_under_way);
      for (const Post& post : posts)
        gate_.handle({post.ticket, true, status(post.ticket), R"({"action":"allow"})"}, {});
    }
  }

  test::MemoryDisk disk_;
  store::JournalStore store_{disk_, {.new_hash_key = "0123456789abcdef"}};
  Settings settings_{.outage_allows = true};
  protocol::Limits limits_;
  std::size_t passed_ = 0;
  Gate gate_{settings_, limits_,
             [this](const model::Call& call) { passed_ += std::holds_alternative<protocol::Request>(call.what); },
             [](std::string_view) {}};
};

TEST_F(CrowdedGate, NobodyWaitsForMoreThanTwoTimeoutsOfABackEndThatHangs) {
  EXPECT_EQ(answer_all([](std::uint64_t) { return 0; }), 2U);
  EXPECT_EQ(passed_, users);
  EXPECT_EQ(gate_.figures().failures, users);
}

TEST_F(CrowdedGate, StrayFailuresLetNobodyElsePastUnchecked) {
  answer_all([](std::uint64_t ticket) { return ticket % 10 == 0 ? 200 : 500; });
  EXPECT_EQ(passed_, users);
  EXPECT_EQ(gate_.figures().asked, users);
}

}  // namespace
}  // namespace bida::hooks
