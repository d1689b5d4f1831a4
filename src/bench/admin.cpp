#include "bench/admin.hpp"

#include <fmt/format.h>

#include "bench/schedule.hpp"
#include "protocol/json.hpp"
#include "protocol/limits.hpp"

namespace bida::bench {

namespace {

/// A request may stand behind all that a busy user has left with the server.
constexpr std::chrono::minutes admin_patience(2);

}  // namespace

class Admin::Connection final : public Device {
 public:
  Connection(Admin& admin, Setup setup) : Device(admin.loop_, std::move(setup)), admin_(admin) {}

 private:
  void handle_answer() override { ++admin_.answered_; }

  bool accepts_error(std::string_view code) override {
    ++admin_.refused_;
    return code == admin_.accepted_error_;
  }

  Admin& admin_;
};

Admin::Admin(const Target& target, std::size_t connections) : target_(target) {
  Target admins = target;
  admins.prefix += "-admin";
  for (std::size_t i = 0; i < connections; ++i) {
    connections_.push_back(std::make_unique<Connection>(*this, admins.setup(i, "", true)));
  }
}

Admin::~Admin() = default;

std::size_t Admin::run(std::size_t count, const std::function<std::string(std::size_t)>& make,
                       std::string_view accepted_error) {
  accepted_error_ = accepted_error;
  answered_ = 0;
  refused_ = 0;
  const std::size_t most_unanswered = protocol::Limits().unanswered_requests;
  std::size_t sent = 0;
  Schedule progress(1);
  PingRota pings(connections_.size());
  const auto turn = [&] {
    for (const auto& connection : connections_) {
      while (sent < count && connection->unanswered() < most_unanswered) connection->ask(make(sent++));
    }
    if (const auto index = pings.take(Clock::now())) connections_[*index]->keep_alive();
    if (progress.take(Clock::now())) show_progress(fmt::format("storing: {} of {}", answered_, count));
    loop_.turn(idle_turn);
  };
  wait_for_all([&] { return count - answered_; }, turn, admin_patience);
  show_progress("");
  return refused_;
}

bool Admin::ask(const std::string& fields, std::string_view accepted_error) {
  const auto make = [&](std::size_t /*index*/) { return fields; };
  return run(1, make, accepted_error) == 0;
}

void Admin::enrol(const std::string& group, std::size_t first, std::size_t end) {
  while (first < end) {
    std::vector<std::string> users;
    while (first < end && users.size() < protocol::Limits().request_members) users.push_back(target_.name_of(first++));
    ask(protocol::ObjectWriter("group.add").string("chat", "group:" + group).strings("members", users).take_fields());
  }
}

bool Admin::fill_once(const std::string& shape, std::string_view flags, const std::function<void()>& fill) {
  // A group that is made last marks the fill as whole, also in a copy of the store.
  const std::string mark = fmt::format("{}-filled-{}", target_.prefix, shape);
  if (ask(fmt::format(R"("type":"members","chat":"group:{}")", mark), "not_found")) return false;
  // The groups of another fill would have the same ids, and other members.
  const std::string claim = target_.prefix + "-fill";
  if (!ask(create_group_request(claim, {claim}), "exists")) {
    throw std::runtime_error(
        fmt::format("this --prefix has a fill that is unfinished or of another {}; choose another", flags));
  }
  fill();
  ask(create_group_request(mark, {claim}));
  return true;
}

Report fill_report(std::uint64_t messages, Clock::time_point began) {
  Report report;
  report.add("messages", "messages stored", static_cast<double>(messages));
  report.add("seconds", "seconds", std::chrono::duration<double>(Clock::now() - began).count(), 2);
  return report;
}

}  // namespace bida::bench
