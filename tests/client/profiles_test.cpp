// When the core asks for profiles, and what it keeps of them.
#include <gtest/gtest.h>

#include "client/rig.hpp"

namespace bida::test {
namespace {

class LoadingProfiles : public testing::Test {
 protected:
  using Batches = std::vector<std::string>;

  void serve(const std::string& profiles) { rig.server = json_of(R"({"profiles":)" + profiles + "}"); }

  std::string name(const std::string& user) {
    const std::optional<Profile> profile = rig.core().profiles().show(user).value();
    return profile ? profile->name : "unknown";
  }

  Batches asked() const {
    Batches batches;
    for (const Json& query : rig.sent("profiles")) batches.push_back(query["users"].dump());
    return batches;
  }

  Rig rig;
};

TEST_F(LoadingProfiles, AreAskedForInBatchesOnceOnEachConnectionAndKeptOffline) {
  serve(R"({"a":{"name":"A"},"b":{"name":"B"},"c":{}})");
  rig.connect(R"({"limits":{"requestProfiles":2}})");
  for (const char* user : {"a", "b", "c", "a"}) EXPECT_EQ(name(user), "unknown");
  rig.core().notices().take_changes();
  rig.settle();
  EXPECT_EQ(rig.core().notices().take_changes().value().profiles, (std::set<std::string>{"a", "b", "c"}));
  EXPECT_EQ(name("c"), "");
  rig.wait(5'000);
  EXPECT_EQ(asked(), (Batches{R"(["a","b"])", R"(["c"])"}));

  rig.cut();
  const int commits = rig.disk.commits;
  rig.connect();
  EXPECT_EQ(asked(), Batches{R"(["a","b","c"])"});
  EXPECT_EQ(rig.disk.commits, commits);
  rig.restart();
  EXPECT_EQ(name("a"), "A");
}

TEST_F(LoadingProfiles, AreAskedForAgainAfterANoticeAtMostOnceASecond) {
  serve(R"({"a":{"name":"1"},"b":{}})");
  name("a");
  name("b");
  rig.connect();
  serve(R"({"a":{"name":"2"},"b":{}})");
  rig.push(R"([{"type":"profiles","users":["a","unwanted"]}])");
  EXPECT_EQ(name("a"), "2");
  for (int notices = 0; notices < 9; ++notices) {
    rig.wait(100);
    rig.push(R"([{"type":"profiles"}])");
  }
  EXPECT_EQ(asked().size(), 2U);
  rig.wait(100);
  EXPECT_EQ(asked(), (Batches{R"(["a","b"])", R"(["a"])", R"(["a","b"])"}));
}

TEST_F(LoadingProfiles, ANoticeAheadOfTheAnswerThatItOutdatesIsNotLost) {
  rig.connect();
  rig.server = json_of(R"({"silent":true})");
  name("a");
  rig.settle();
  rig.push(R"([{"type":"profiles","users":["a"]}])");
  const std::string id = rig.sent("profiles").at(0)["id"].dump();
  serve(R"({"a":{"name":"new"}})");
  rig.push(R"([{"type":"ok","head":0,"profiles":[{"user":"a","name":"old"}],"id":)" + id + "}]");
  EXPECT_EQ(name("a"), "new");
}

TEST_F(LoadingProfiles, AUserWhoWasLeftOutIsAskedAboutWhenTheyWriteAndOneWhoIsLeftOutLaterGoes) {
  name("bob");
  rig.connect();
  rig.wait(5'000);
  EXPECT_EQ(asked().size(), 1U);
  serve(R"({"bob":{"name":"Bob"}})");
  rig.push("[" + message_at(1, "group:g", 1) + "]");
  EXPECT_EQ(name("bob"), "Bob");

  serve("{}");
  rig.push(R"([{"type":"profiles","users":["bob"]}])");
  rig.wait(1'000);
  EXPECT_FALSE(rig.store.profile("bob"));
}

TEST_F(LoadingProfiles, OnlyThoseThatWereShownLastAreFollowed) {
  rig.connect(R"({"limits":{"followedProfiles":2}})");
  for (const char* user : {"a", "b", "a", "c"}) name(user);
  rig.settle();
  EXPECT_EQ(asked(), Batches{R"(["a","c"])"});
  EXPECT_EQ(rig.core().profiles().load({"a", "b", "c"}).error().code, "too_large");
  EXPECT_EQ(rig.core().profiles().show("").error().code, "invalid");
}

TEST_F(LoadingProfiles, AFailedSaveIsMadeUpForAndARefusalKeepsWhatIsHeld) {
  serve(R"({"a":{"name":"A"}})");
  rig.connect();
  rig.disk.failing = true;
  name("a");
  rig.settle();
  rig.disk.failing = false;
  rig.connect();
  EXPECT_EQ(name("a"), "A");

  rig.server = json_of(R"({"damaged":["profiles "]})");
  rig.core().profiles().load({"a"}).value();
  rig.settle();
  EXPECT_EQ(rig.core().profiles().outcome({"a"}).value().error().code, "damaged");
  EXPECT_EQ(name("a"), "A");
}

TEST_F(LoadingProfiles, TheStoreKeepsABoundedNumberAndOneThatItDroppedIsLoadedAgain) {
  serve(R"({"a":{"name":"A"}})");
  name("a");
  rig.connect();
  rig.store.begin();
  for (int n = 0; n < 10'000; ++n) rig.store.put_profile({.user = std::to_string(n)});
  rig.store.commit();
  EXPECT_TRUE(rig.store.profile("0"));
  EXPECT_EQ(name("a"), "unknown");
  rig.settle();
  EXPECT_EQ(name("a"), "A");
}

/// The store has profiles of alice herself, a, b and c, of which this run shows a and b.
class DoubtingProfiles : public LoadingProfiles {
 protected:
  using Users = std::vector<std::string>;

  DoubtingProfiles() {
    serve(R"({"alice":{},"a":{"name":"A"},"b":{"name":"B"},"c":{"name":"C"}})");
    for (const char* user : {"alice", "a", "b", "c"}) name(user);
    rig.connect();
    rig.restart();
    for (const char* user : {"a", "b"}) name(user);
    rig.connect();
    serve(R"({"a":{"name":"A"}})");
  }

  Users stored() {
    Users users = rig.store.users_with_profiles();
    std::ranges::sort(users);
    return users;
  }
};

TEST_F(DoubtingProfiles, AnInvalidatedGroupErasesThoseNotShownAndHasTheOthersAskedAboutOnce) {
  rig.push(R"([{"type":"invalidated","pos":1,"chat":"group:g","cleared":1}])");
  EXPECT_EQ(stored().size(), 4U);
  rig.server = merged(rig.server, json_of(R"({"silent":true})"));
  rig.push(R"([{"type":"invalidated","pos":2,"chat":"group:g"},{"type":"invalidated","pos":3,"chat":"group:h"}])");
  EXPECT_EQ(stored(), (Users{"a", "alice", "b"}));
  serve(R"({"a":{"name":"A"}})");
  rig.wait(5'000);
  EXPECT_EQ(stored(), (Users{"a", "alice"}));
  EXPECT_EQ(asked().size(), 2U);
  EXPECT_FALSE(rig.store.meta().doubts_profiles);
}

TEST_F(DoubtingProfiles, TheNextRunErasesThoseThatThisOneHadNoAnswerFor) {
  rig.server = json_of(R"({"silent":true})");
  rig.push(R"([{"type":"invalidated","pos":1,"chat":"group:g"}])");
  rig.restart();
  rig.connect();
  EXPECT_EQ(stored(), Users{"alice"});
}

TEST_F(DoubtingProfiles, AResetLeavesOnlyThoseThatTheServerGivesAgain) {
  rig.cut();
  rig.connect(R"({"reset":"expired"})");
  EXPECT_EQ(stored(), (Users{"a", "alice"}));
}

TEST_F(DoubtingProfiles, AMemberWhoIsRemovedAndNotShownIsErased) {
  rig.push(R"([{"type":"members","pos":1,"chat":"group:g","removed":["c"]}])");
  EXPECT_EQ(stored(), (Users{"a", "alice", "b"}));
}

}  // namespace
}  // namespace bida::test
