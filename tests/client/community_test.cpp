// Profiles, roles, writers, mentions and clear, against the real server.
#include "client/live.hpp"

namespace bida::test {
namespace {

class Community : public Live {
 protected:
  static constexpr const char* news = "group:~news";

  Community() : Live({"--user-profiles", "--direct-chats", "shared"}) {
    stored(alice, alice->create_group({.group = "~news", .members = {"bob", "carol", "dave"}}));
  }

  static void stored(Device& device, const Result<std::string>& id) { device->wait_for(*id, patiently).value(); }

  /// Whom bob sees in the group, with a star for a moderator, and then how many members it has.
  std::string bobs_members() {
    bob.sync();
    std::string line;
    for (const Member& member : *bob->members(news))
      line += member.user + (member.role == Role::moderator ? "* " : " ");
    return line + std::to_string(bob->find_chat(news)->value().member_count);
  }

  std::string name_for_bob(const std::string& user) { return bob->profile(user)->value_or(Profile{.name = "?"}).name; }
};

TEST_F(Community, RightsComeWithTheFirstConnectionAndStay) {
  EXPECT_FALSE(*bob->rights());
  bob.sync();
  bob.reopen();
  EXPECT_EQ(*bob->rights(),
            (Rights{.can_create_groups = true, .can_set_profile = true, .direct_chats = DirectChats::shared}));
}

TEST_F(Community, AProfileSetOfflineShowsAtOnceAndReachesAContactWithANotice) {
  const auto noticed = std::make_shared<Log>();
  bob->on_change([this, noticed](const Changes& changes) {
    if (changes.profiles.contains("alice")) noticed->add(name_for_bob("alice"));
  });
  bob->profile("alice").value();
  bob.go_online();
  noticed->after(1);

  alice.reopen();
  alice->set_profile({.name = "Ms Chen", .avatar = "a.png", .data = R"({"n":1.50})"}).value();
  const Profile expected{"alice", "Ms Chen", "a.png", R"({"n":1.50})"};
  EXPECT_EQ(*alice->profile("alice"), expected);
  alice.sync();
  EXPECT_EQ(*alice->profile("alice"), expected);
  EXPECT_EQ(noticed->after(2), (Texts{"", "Ms Chen"}));
  bob.reopen();
  EXPECT_EQ(*bob->profile("alice"), expected);
}

TEST_F(Community, AStrangerGetsANameByJoiningAndLosesItByBeingDeleted) {
  Device erin(server, "erin");
  stored(erin, erin->set_profile({.name = "Erin"}));
  bob->load_profiles({"erin"}, patiently).value();
  EXPECT_EQ(name_for_bob("erin"), "?");
  stored(alice, alice->add_members(news, {"erin"}));
  EXPECT_TRUE(eventually([&] { return name_for_bob("erin") == "Erin"; }));

  Device admin(server, "root", true);
  stored(admin, admin->delete_user("erin"));
  EXPECT_TRUE(eventually([&] { return name_for_bob("erin") != "Erin"; }));
}

TEST_F(Community, TheMembersFollowWhatTheUserMaySee) {
  bob->follow(news).value();
  stored(alice, alice->set_role(news, "carol", Role::moderator));
  EXPECT_EQ(bobs_members(), "alice bob carol* dave 4");
  stored(alice, alice->update_group(news, {.writers = Writers::moderators}));
  EXPECT_EQ(bobs_members(), "alice bob carol* 4");
  EXPECT_FALSE(may_write(**bob->find_chat(news), "bob"));
  EXPECT_EQ(bob->wait_for(*bob->send(news, {.text = "hi"}), patiently).error().code, "forbidden");
  stored(alice, alice->add_members(news, {"erin"}));
  stored(alice, alice->remove_members(news, {"carol"}));
  EXPECT_EQ(bobs_members(), "alice bob 4");
  stored(alice, alice->set_role(news, "bob", Role::moderator));
  EXPECT_EQ(bobs_members(), "alice bob* dave erin 4");
  EXPECT_TRUE(may_write(**bob->find_chat(news), "bob"));
}

TEST_F(Community, AGroupIsCreatedReadOnly) {
  stored(alice, alice->create_group({.group = "~closed", .members = {"bob"}, .writers = Writers::none}));
  bob.sync();
  EXPECT_EQ(bob->find_chat("group:~closed")->value().writers, Writers::none);
}

TEST_F(Community, AnEditReplacesTheMentions) {
  bob.sync();
  alice.deliver(news, {"first"});
  stored(alice, alice->send(news, {.text = "@bob", .mentions = {"bob"}}));
  bob.sync();
  EXPECT_EQ(bob->find_chat(news)->value().first_mention, 2U);
  EXPECT_EQ(bob->messages(news)->back().mentions, Texts{"bob"});
  stored(alice, alice->edit(news, 2, {.text = "nobody"}));
  bob.sync();
  EXPECT_EQ(bob->find_chat(news)->value().mentions, 0U);
  EXPECT_EQ(bob->messages(news)->back().mentions, Texts{});
}

TEST_F(Community, AClearedGroupKeepsItsMembersAndMuteAndGoesOnCounting) {
  alice.deliver(news, numbered(1, 2));
  bob->follow(news).value();
  bob->mute(news).value();
  bob.sync();
  bob->clear(news).value();
  EXPECT_TRUE(bob->chats()->empty());
  stored(alice, alice->update_group(news, {.name = "News"}));
  bob.sync();
  EXPECT_TRUE(bob->chats()->empty());
  EXPECT_EQ(bob->members(news)->size(), 4U);

  bob.deliver(news, {"3"});
  EXPECT_EQ(bob.texts(news), Texts{"3"});
  const Chat chat = bob->chats()->at(0);
  EXPECT_TRUE(chat.muted);
  EXPECT_EQ(chat.last_seq, 3U);
  EXPECT_EQ(alice.texts(news), numbered(1, 3));
}

}  // namespace
}  // namespace bida::test
