// A user whose daily amount is spent, against the real server.
#include "client/live.hpp"

namespace bida::test {
namespace {

TEST(AHeldSend, LeavesItsDeviceOnlineAndAbleToLoadReadRecallAndBlock) {
  const Server server({"--daily-content", "1MiB", "--content-burst", "1MiB"});
  Device alice(server, "alice");
  Device bob(server, "bob");
  bob.deliver("user:alice", {"old", "older"});
  alice.deliver("user:bob", {"a secret"});
  alice.sync();
  Log troubles;
  alice.reopen();
  alice->on_connection([&](const Connection& connection) {
    if (connection.phase == Connection::Phase::waiting) troubles.add(connection.reason.message);
  });
  alice.run();

  // Three times the daily amount, so that the window fills too.
  alice.send("user:carol", Texts(48, std::string(65'000, 'x')));
  const std::string edit = *alice->edit("user:bob", 3, {.text = "another secret"});
  alice->load_older("user:bob", 50, patiently).value();
  EXPECT_EQ(alice->messages("user:bob")->at(0).text, "old");
  alice->wait_for(*alice->mark_read("user:bob"), patiently).value();
  alice->wait_for(*alice->recall("user:bob", 3), patiently).value();
  alice->wait_for(*alice->block("eve"), patiently).value();
  EXPECT_EQ(alice->wait_for(edit, patiently).error().code, "not_found");
  EXPECT_EQ(bob.texts("user:alice"), (Texts{"old", "older", ""}));

  // The held send times out, and is sent again on a new connection.
  const int connections = alice.proxy.connections();
  ASSERT_TRUE(eventually([&] { return alice.proxy.connections() > connections; }));
  bob.deliver("user:alice", {"new"});
  alice->catch_up(patiently).value();
  EXPECT_EQ(alice->messages("user:bob")->back().text, "new");
  EXPECT_GT(alice->outbox().waiting, 30U);
  EXPECT_EQ(alice->outbox().failed, 0U);
  EXPECT_EQ(troubles.all(), Texts());
  alice.reopen();
}

}  // namespace
}  // namespace bida::test
