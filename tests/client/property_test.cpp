// After any requests, a device that followed the events, one that was away for most of them, and new devices that
// loaded `chats` and `history` while they went on all show what the model does. BIDA_SEEDS sets how many runs there
// are.
#include <array>
#include <cstdlib>
#include <list>
#include <random>

#include "client/live.hpp"
#include "client/model.hpp"

namespace bida::test {
namespace {

constexpr int requests_per_run = 400;
constexpr int requests_per_check = 50;  // A later request can hide a wrong count.
constexpr int requests_per_new_device = 100;
constexpr std::array users{"ann", "ben", "cat", "dan"};
constexpr std::array groups{"group:~all", "group:~joined"};

Sight sight_of(Device& device) {
  device.sync();
  const std::vector<Chat> chats = *device->chats();
  Sight sight;
  for (const Chat& chat : chats) {
    // This loads only what lies before the messages held, and comes before follow(), which could repair a wrong copy.
    const std::vector<Message> messages = device.history(chat.chat, 7);
    device->follow(chat.chat).value();
    device.sync();
    const std::vector<Member> seats = *device->members(chat.chat);
    Texts members;
    for (const Member& member : seats) members.push_back(member.user);
    describe(sight, chat, messages, members);
  }
  return sight;
}

class Agreement : public testing::TestWithParam<unsigned> {
 protected:
  Agreement() {
    for (const char* user : users) followers.try_emplace(user, server, user).first->second.sync();
    for (const char* chat : groups) {
      const bool full_history = chat == groups[0];
      accepted("ann", followers.at("ann")->create_group(
                          {.group = chat + std::string_view("group:").size(), .full_history = full_history}));
      model.create("ann", chat, full_history);
    }
  }

  std::size_t below(std::size_t bound) { return random() % bound; }
  std::string any_user() { return users.at(below(users.size())); }
  std::string any_chat() { return below(2) == 0 ? groups.at(below(groups.size())) : "user:" + any_user(); }

  bool accepted(const std::string& user, const Result<std::string>& id) {
    Device& device = followers.at(user);
    const Status verdict = device->wait_for(*id, patiently);
    if (!verdict) device->discard(*id).value();
    acceptances += verdict ? 1 : 0;
    return static_cast<bool>(verdict);
  }

  void message_request(const std::string& user, const std::string& chat, const std::string& text) {
    Device& device = followers.at(user);
    const std::uint64_t last = model.last_seq(user, chat);
    const std::uint64_t seq = last == 0 ? 0 : last - below(std::min<std::uint64_t>(last, below(2) == 0 ? 3 : last));
    const std::string emoji = below(2) == 0 ? "👍" : "🎉";
    const bool on = below(4) != 0;
    const Draft draft{.text = text, .data = on ? "" : R"({"n":1.50})", .reply_to = below(5) == 0 ? seq : 0, .id = text};
    switch (seq == 0 ? 0 : below(14)) {
      case 1:
      case 2:
        if (accepted(user, device->edit(chat, seq, {.text = text}))) model.edit(user, chat, seq, text);
        break;
      case 3:
      case 7:
        if (accepted(user, device->recall(chat, seq))) model.recall(user, chat, seq);
        break;
      case 4:
      case 5:
        if (accepted(user, device->react(chat, seq, emoji, on))) model.react(user, chat, seq, emoji, on);
        break;
      case 6:
      case 8:
        if (accepted(user, device->mark_read(chat, seq))) model.read(user, chat, seq);
        break;
      default:
        if (accepted(user, device->send(chat, draft))) model.send(user, chat, draft);
    }
  }

  void chat_request(const std::string& user, const std::string& text) {
    Device& device = followers.at(user);
    const std::string group = groups.at(below(groups.size()));
    const std::string chat = any_chat();
    const std::string other = any_user();
    const bool on = below(2) == 0;
    switch (below(12)) {
      case 0:
        if (accepted(user, device->mute(chat, on))) model.mute(user, chat, on);
        break;
      case 1:
        if (accepted(user, device->update_group(group, {.name = text}))) model.rename(group, text);
        break;
      case 2:
        accepted(user, device->block(other, on && below(2) == 0));
        break;
      case 3:
      case 4:  // Ann stays, so that a group never empties.
        if (other != "ann" && accepted(user, device->remove_members(group, {other}))) model.remove(group, other);
        break;
      default:
        if (accepted("ann", followers.at("ann")->add_members(group, {other}))) model.add(group, other);
    }
  }

  /// Has a device of ben's load or reconnect while the requests go on.
  void stir(Device& device) {
    const std::string chat = any_chat();
    const std::size_t choice = below(10);
    if (choice == 0) device.proxy.cut();
    if (choice > 6) device->follow(chat, choice > 7).value();
    if (choice == 1) {
      loads.emplace_back([&device, chat, page = 1 + below(4)] { device->load_older(chat, page, patiently); });
    }
  }

  std::mt19937 random{GetParam()};
  Server server{{"--rate-limit", "0", "--user-groups"}};
  Model model;
  std::map<std::string, Device> followers;
  std::list<Device> latecomers;
  std::vector<std::jthread> loads;
  int acceptances = 0;
};

TEST_P(Agreement, EveryDeviceShowsWhatTheModelDoes) {
  Device away(server, "ben");
  for (int n = 1; n <= requests_per_run; ++n) {
    const std::string user = any_user();
    const std::string text = "t" + std::to_string(n);
    below(5) == 0 ? chat_request(user, text) : message_request(user, any_chat(), text);
    if (n % requests_per_new_device == requests_per_new_device / 2)
      latecomers.emplace_back(server, "ben")->start().value();
    if (!latecomers.empty()) stir(latecomers.back());
    if (n % requests_per_check == 0) {
      for (auto& [name, device] : followers) ASSERT_EQ(sight_of(device), model.sight_of(name)) << name << " at " << n;
    }
    if (n == requests_per_run / 4) {
      sight_of(away);
      away.reopen();
    }
  }
  loads.clear();
  if (GetParam() % 2 == 0) {
    Device admin(server, "root", true);
    admin->wait_for(*admin->delete_user("dan"), patiently).value();
    model.delete_user("dan");
    followers.erase("dan");
  }
  ASSERT_GT(acceptances, requests_per_run / 3);

  for (auto& [user, device] : followers) EXPECT_EQ(sight_of(device), model.sight_of(user)) << user;
  EXPECT_EQ(sight_of(away), model.sight_of("ben"));
  latecomers.emplace_back(server, "ben");
  for (Device& device : latecomers) {
    EXPECT_EQ(sight_of(device), model.sight_of("ben"));
    EXPECT_EQ(*device->blocks(), *followers.at("ben")->blocks());
  }
}

unsigned seed_count() {
  const char* count = std::getenv("BIDA_SEEDS");
  return count != nullptr ? static_cast<unsigned>(std::stoul(count)) : 8;
}

INSTANTIATE_TEST_SUITE_P(Seeded, Agreement, testing::Range(0U, seed_count()));

}  // namespace
}  // namespace bida::test
