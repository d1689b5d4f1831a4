// What `user.delete` leaves on the devices of that user and of the others, against the real server.
#include <atomic>

#include "client/live.hpp"

namespace bida::test {
namespace {

bool file_mentions(const Device& device, std::string_view text) {
  const std::string path = device.options.state;
  return mentions(read_file(path) + read_file(path + "-wal"), text);
}

class Deleting : public Live {
 protected:
  void delete_alice() { admin->wait_for(*admin->delete_user("alice"), patiently).value(); }

  Device admin{server, "root", true};
};

TEST_F(Deleting, ErasesTheUsersTextFromAnotherDevicesFileAndHandlerQueue) {
  bob->wait_for(*bob->create_group({.group = "~team", .members = {"alice"}}), patiently).value();
  alice.deliver("user:bob", {"a direct secret"});
  alice.deliver("group:~team", Texts(300, "a group secret"));
  bob.deliver("group:~team", {"his own"});
  bob.sync();
  ASSERT_TRUE(file_mentions(bob, "secret"));

  delete_alice();
  EXPECT_TRUE(eventually([&] { return bob->sync(patiently) && !file_mentions(bob, "secret"); }));
  bob.run();
  Texts expected(301, "");
  expected.emplace_back("his own");
  EXPECT_EQ(bob.handled.after(302), expected);
}

TEST_F(Deleting, WipesTheUsersOpenDevice) {
  alice.deliver("user:bob", {"1"});
  std::atomic<bool> told = false;
  alice->on_connection([&](const Connection& connection) { told = connection.reason.code == "revoked"; });
  delete_alice();
  EXPECT_EQ(alice->run().error().code, "revoked");
  EXPECT_TRUE(told);
  EXPECT_TRUE(std::filesystem::is_empty(alice.options.state.parent_path()));
  EXPECT_EQ(alice->chats()->size(), 0U);
  EXPECT_EQ(alice->send("user:bob", {.text = "2"}).error().code, "revoked");

  // The path is free for another client, which the old one must leave alone.
  Options next = alice.options;
  next.token = [] { return make_token("carol"); };
  auto carol = Client::open(next);
  carol->send("user:bob", {.text = "carol's"}).value();
  alice->wipe().value();
  EXPECT_TRUE(file_mentions(alice, "carol's"));
}

TEST_F(Deleting, NeverReportsAWipedWriteAsStored) {
  const std::string id = *alice->send("user:bob", {.text = "unsent"});
  delete_alice();
  EXPECT_EQ(alice->wait_for(id, patiently).error().code, "revoked");
  EXPECT_EQ(alice->flush(patiently).error().code, "revoked");
  EXPECT_FALSE(std::filesystem::exists(alice.options.state));
}

}  // namespace
}  // namespace bida::test
