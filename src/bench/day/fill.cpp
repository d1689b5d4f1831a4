#include "bench/admin.hpp"
#include "bench/checker.hpp"
#include "bench/day/population.hpp"

namespace bida::bench {
namespace {

constexpr std::size_t fill_connections = 8;
/// The most active users, one in this many, begin with some history in their chat with their peer.
constexpr std::size_t users_per_talker = 100;
constexpr std::size_t messages_per_talker = 20;

class Fill {
 public:
  Fill(const Target& target, std::size_t population, std::size_t text_bytes)
      : target_(target), population_(target, population), text_bytes_(text_bytes), admin_(target, fill_connections) {}

  /// Gives the number of messages that it stored.
  std::uint64_t run() {
    admin_.fill_once(std::to_string(population_.size()), "--population", [this] { store(); });
    return messages_;
  }

 private:
  void store() {
    const std::size_t pairs = population_.size() / 2;
    const std::size_t talkers = population_.size() / users_per_talker;
    admin_.run(pairs, [&](std::size_t pair) { return message(2 * pair, Tie::peer); });
    admin_.run(pairs, [&](std::size_t user) { return message(user, Tie::opposite); });
    create_groups(Tie::small_group);
    create_groups(Tie::large_group);
    admin_.run(talkers * messages_per_talker,
               [&](std::size_t index) { return message(index / messages_per_talker, Tie::peer); });
  }

  std::string message(std::size_t user, Tie tie) {
    Stamp{user, messages_++, Clock::now()}.write(text_, text_bytes_);
    return as_user(target_.name_of(user), send_request(population_.chat(user, tie), text_));
  }

  void create_groups(Tie tie) {
    admin_.run(population_.groups(tie), [&](std::size_t first_member) {
      std::vector<std::string> names;
      for (const std::size_t member : population_.members(first_member, tie)) names.push_back(target_.name_of(member));
      return create_group_request(population_.group_id(first_member, tie), names);
    });
  }

  const Target& target_;
  Population population_;
  std::size_t text_bytes_;
  Admin admin_;
  std::string text_;
  std::uint64_t messages_ = 0;
};

}  // namespace

Report run_fill(const Target& target, std::size_t population, std::size_t text_bytes) {
  const Clock::time_point began = Clock::now();
  return fill_report(Fill(target, population, text_bytes).run(), began);
}

}  // namespace bida::bench
