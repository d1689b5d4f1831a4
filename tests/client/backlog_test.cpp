// A device that returns to a large backlog, against the real server.
#include "client/live.hpp"
#include "client/transport/transport.hpp"
#include "client/work_meter.hpp"
#include "protocol/json.hpp"

namespace bida::test {
namespace {

/// The work of a device that shows a chat while it catches up on that many messages in it.
std::int64_t work_to_catch_up(const Server& server, Device& sender, int count) {
  const std::string user = "reader" + std::to_string(count);
  Device reader(server, user);
  reader.options.max_stored_messages = static_cast<std::size_t>(count) / 2;
  reader.sync();
  const WorkMeter meter;
  reader.reopen();
  sender.deliver("user:" + user, numbered(1, count));

  WorkMeter::take();
  reader->follow("user:alice").value();
  reader->on_change([&](const Changes&) {
    reader->chats().value();
    reader->messages("user:alice").value();
  });
  reader.run();
  EXPECT_TRUE(reader.handled.after(static_cast<std::size_t>(count)) == numbered(1, count));
  reader.sync();
  const std::int64_t work = WorkMeter::take();
  EXPECT_EQ(*reader->unread(), static_cast<std::uint64_t>(count));
  EXPECT_LE(reader->messages("user:alice", {.limit = SIZE_MAX})->size(), reader.options.max_stored_messages);
  return work;
}

TEST_F(Live, CatchingUpOnAHundredThousandMessagesWithTheChatOpenIsLinear) {
  const std::int64_t small = work_to_catch_up(server, alice, 10'000);
  const std::int64_t large = work_to_catch_up(server, alice, 100'000);
  std::cout << "SQLite instructions: " << small << ", then " << large << '\n';
  EXPECT_GT(large, 5 * small);
  EXPECT_LT(large, 13 * small);
}

/// Has the users u1, u2 and so on each write to bob. An SDK would sync its outbox for every one of them.
void greet_bob(const Server& server, std::size_t users) {
  protocol::ArrayWriter frames;
  frames.add(protocol::ObjectWriter("hello").string("token", make_token("root", true)).take());
  for (std::size_t number = 1; number <= users; ++number) {
    protocol::ObjectWriter send("send");
    send.string("id", "m" + std::to_string(number)).string("as", "u" + std::to_string(number));
    frames.add(send.string("chat", "user:bob").string("text", "hi").take());
  }
  client::Transport socket(client::parse_endpoint("ws://127.0.0.1:" + std::to_string(server.port()), {}).value());
  socket.connect();
  ASSERT_TRUE(socket.wait(patience).opened);
  socket.send(frames.take());
  const std::string last_id = "\"m" + std::to_string(users) + '"';
  ASSERT_TRUE(eventually([&] {
    const Texts answers = socket.wait(patience).messages;
    return !answers.empty() && mentions(answers.back(), last_id);
  }));
}

// With the default rate limit, each query past the user's burst would hold the reply up for 10 ms.
TEST(ThreeThousandNewChats, AreLoadedByThePageSoThatAReplyDoesNotWait) {
  constexpr std::size_t new_chats = 3000;
  const Server server;
  Device bob(server, "bob");
  bob.sync();
  bob.reopen();
  greet_bob(server, new_chats);

  const auto requests = std::make_shared<Log>();
  bob.proxy.filter([requests](Proxy::Way way, std::string_view text) {
    if (way == Proxy::Way::down) return 1;
    const protocol::Json frames = protocol::Json::parse(text).value();
    for (const protocol::Json& frame : frames.items()) {
      if (frame["id"].is_string()) requests->add(std::string(frame["type"].string()));
    }
    return 1;
  });
  bob.run();
  bob.handled.after(new_chats);
  bob.deliver("user:u7", {"hello"});
  bob.sync();

  const std::vector<Chat> chats = *bob->chats(SIZE_MAX);
  EXPECT_EQ(chats.size(), new_chats);
  EXPECT_TRUE(std::none_of(chats.begin(), chats.end(), [](const Chat& chat) { return chat.loading; }));
  std::cout << "requests: " << requests->all().size() << '\n';
  EXPECT_LT(requests->all().size(), 150U);
}

}  // namespace
}  // namespace bida::test
