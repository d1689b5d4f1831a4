// After any requests, a device that followed the events, one that was away for most of them, one that was offline
// throughout, and new devices that loaded `chats` and `history` while they went on all show what the model does.
// BIDA_SEEDS sets how many runs there are.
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
    describe(sight, chat, messages, *device->members(chat.chat));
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

  Texts any_mentions() {
    Texts mentioned;
    for (const char* user : users) {
      if (below(4) == 0) mentioned.emplace_back(user);
    }
    return mentioned;
  }

  bool accepted(const std::string& user, const Result<std::string>& id) {
    Device& device = followers.at(user);
    const Status verdict = device->wait_for(*id, patiently);
    if (!verdict) device->discard(*id).value();
    acceptances += verdict ? 1 : 0;
    return static_cast<bool>(verdict);
  }

  /// The reply is finished, interrupted or left empty.
  void stream(const std::string& user, const std::string& chat, const Draft& draft) {
    Device& device = followers.at(user);
    const std::string text = below(4) == 0 ? "" : draft.text;
    const bool interrupts = below(3) == 0;
    const auto write = [&](StreamWriter& out) {
      for (const char letter : text) out.write({&letter, 1});
      if (interrupts) out.interrupt();
    };
    const auto ending = device->stream(chat, write, {.data = draft.data, .mentions = draft.mentions, .id = draft.id});
    if (!ending || !device->wait_for(*ending, patiently)) {
      device->discard(draft.id);  // There is none if the refusal came before the ending was queued.
      return;
    }
    model.send(user, chat, {.id = draft.id, .mentions = draft.mentions}, true);
    if (text.empty() && !interrupts) return model.recall(user, chat, model.last_seq(user, chat));
    model.edit(user, chat, model.last_seq(user, chat), {text, draft.data, draft.mentions}, interrupts);
  }

  /// A later edit may close it.
  void begin_stream(const std::string& user, const std::string& chat, const std::string& id) {
    const std::string frame = R"({"type":"send","streaming":true,"chat":")" + chat + R"(","id":")" + id + R"("})";
    if (accepted(user, followers.at(user)->submit(frame))) model.send(user, chat, {.id = id}, true);
  }

  void message_request(const std::string& user, const std::string& chat, const std::string& text) {
    Device& device = followers.at(user);
    const std::uint64_t last = model.last_seq(user, chat);
    const std::uint64_t seq = last == 0 ? 0 : last - below(std::min<std::uint64_t>(last, below(2) == 0 ? 3 : last));
    const std::string emoji = below(2) == 0 ? "👍" : "🎉";
    const bool on = below(4) != 0;
    const Draft draft{.text = text,
                      .data = on ? "" : R"({"n":1.50})",
                      .reply_to = below(5) == 0 ? seq : 0,
                      .id = text,
                      .mentions = any_mentions()};
    const Content content{.text = text, .mentions = draft.mentions};
    switch (seq == 0 ? 0 : below(20)) {
      case 1:
      case 2:
        if (accepted(user, device->edit(chat, seq, content))) model.edit(user, chat, seq, content);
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
      case 9:
      case 10:
        if (accepted(user, device->pin(chat, seq, on))) model.pin(user, chat, seq, on);
        break;
      case 11:
        if (accepted(user, device->clear(chat, seq))) model.clear(user, chat, seq);
        break;
      case 12:
        stream(user, chat, draft);
        break;
      case 13:
        begin_stream(user, chat, text);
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
    const std::string owner = model.owner_of(group);
    const auto update = [&](const std::string& by, const GroupUpdate& change) {
      if (accepted(by, followers.at(by)->update_group(group, change))) model.update(group, change);
    };
    const bool blocks = on && below(2) == 0;
    const Role role = on ? Role::moderator : Role::member;
    switch (below(21)) {
      case 0:
        if (accepted(user, device->mute(chat, on))) model.mute(user, chat, on);
        break;
      case 1:
        update(user, {.name = text});
        break;
      case 2:
        if (accepted(user, device->block(other, blocks))) model.block(user, other, blocks);
        break;
      case 3:
      case 4:  // The owner stays, so that a group never empties.
        if (other != owner && accepted(user, device->remove_members(group, {other}))) model.remove(group, other);
        break;
      case 5:
      case 6:
      case 7:
        if (accepted(owner, followers.at(owner)->set_role(group, other, role))) model.set_role(group, other, role);
        break;
      case 8:
      case 9:
      case 10:
        update(owner,
               {.writers = std::array{Writers::all, Writers::moderators, Writers::all, Writers::none}.at(below(4))});
        break;
      case 11:  // Dan may be deleted.
        if (other != "dan") update(owner, {.owner = other});
        break;
      case 12:
      case 13:
        if (accepted(user, device->set_profile({.name = text}))) model.set_name(user, text);
        break;
      default:
        if (accepted(owner, followers.at(owner)->add_members(group, {other}))) model.add(group, other);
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

  /// A name reaches a device by itself. Only asking again is sure to show that a user is no longer known.
  void expect_profiles(const std::string& user, Device& device) {
    for (const char* other : users) {
      if (!followers.contains(other)) continue;
      const std::optional<Profile> expected = model.profile_for(user, other);
      if (!expected) device->load_profiles({other}, patiently).value();
      EXPECT_TRUE(eventually([&] { return *device->profile(other) == expected; })) << user << " about " << other;
    }
  }

  std::mt19937 random{GetParam()};
  Server server{{"--rate-limit", "0", "--user-groups", "--user-profiles", "--stream-timeout", "1h"}};
  Model model;
  std::map<std::string, Device> followers;
  std::list<Device> latecomers;
  std::vector<std::jthread> loads;
  int acceptances = 0;
};

TEST_P(Agreement, EveryDeviceShowsWhatTheModelDoes) {
  Device away(server, "ben");
  Device offline(server, "ben");
  offline.sync();
  offline.reopen();
  for (int n = 1; n <= requests_per_run; ++n) {
    const std::string user = any_user();
    const std::string text = "t" + std::to_string(n);
    followers.at(user)->profile(any_user()).value();
    below(4) == 0 ? chat_request(user, text) : message_request(user, any_chat(), text);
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
  EXPECT_EQ(sight_of(offline), model.sight_of("ben"));
  for (auto& [user, device] : followers) expect_profiles(user, device);
  expect_profiles("ben", offline);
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
