// Opening a client, and what its file holds. No server runs here.
#include <gtest/gtest.h>

#include <fstream>
#include <random>

#include "bida/client.hpp"
#include "client/rig.hpp"
#include "client/transport/endpoint.hpp"
#include "support/proxy.hpp"
#include "support/server.hpp"

namespace bida::test {
namespace {

class StateFile : public testing::Test {
 protected:
  Result<Client> open(const std::string& token = make_token("alice")) {
    return Client::open({.url = nowhere.url(), .state = path, .token = [token] { return token; }});
  }

  Scratch scratch;
  std::filesystem::path path = scratch / "state.db";
  Proxy nowhere{0};
};

TEST_F(StateFile, IsReadableByItsOwnerAlone) {
  using std::filesystem::perms;
  auto alice = open();
  alice->send("user:bob", {.text = "hi"}).value();
  for (const char* suffix : {"", "-wal"}) {
    EXPECT_EQ(std::filesystem::status(path.string() + suffix).permissions(), perms::owner_read | perms::owner_write);
  }
}

TEST_F(StateFile, ServesOneClientAtATime) {
  for (int run = 0; run < 2; ++run) {
    auto first = open();
    EXPECT_EQ(first->user(), "alice");
    EXPECT_EQ(open().error().code, "state_in_use");
  }
}

TEST_F(StateFile, BelongsToOneUser) {
  open().value();
  EXPECT_EQ(open(make_token("bob")).error().code, "wrong_user");
}

TEST_F(StateFile, OpensWithoutATokenOnceItHasAUser) {
  EXPECT_EQ(open("").error().code, "no_token");
  EXPECT_EQ(open("not a token").error().code, "unauthorized");
  EXPECT_FALSE(std::filesystem::exists(path));
  open(make_token("alice") + "\r\n")->send("user:bob", {.text = "hi"}).value();

  auto offline = open("");
  EXPECT_EQ(offline->user(), "alice");
  EXPECT_EQ(offline->messages("user:bob")->at(0).state, State::pending);
  EXPECT_EQ(offline->flush({.timeout = std::chrono::milliseconds(20)}).error().code, "timeout");
}

TEST_F(StateFile, FromANewerVersionIsRefused) {
  client::open_state_file(path)->script("PRAGMA user_version = 3");
  EXPECT_EQ(open().error().code, "newer_format");
}

TEST_F(StateFile, ThatIsSomethingElseIsRefusedAndLeftAlone) {
  const std::string notes(2000, 'n');
  std::ofstream(path) << notes;
  EXPECT_EQ(open().error().code, "storage");
  EXPECT_EQ(read_file(path), notes);

  std::ofstream(path).close();
  sqlite::Database(path, client::throw_store_error).script("CREATE TABLE accounts (name)");
  const std::string accounts = read_file(path);
  EXPECT_EQ(open().error().code, "storage");
  EXPECT_EQ(read_file(path), accounts);
}

TEST_F(StateFile, IsGoneAfterAWipe) {
  auto alice = open();
  alice->send("user:bob", {.text = "hi"}).value();
  alice->wipe().value();
  EXPECT_TRUE(std::filesystem::is_empty(path.parent_path()));
  EXPECT_EQ(alice->send("user:bob", {.text = "hi"}).error().code, "closed");
}

TEST_F(StateFile, IsNotWipedByAClientThatHasLetGoOfIt) {
  auto first = open();
  first->close();
  const auto second = open();
  EXPECT_EQ(first->wipe().error().code, "closed");
  EXPECT_TRUE(std::filesystem::exists(path));
}

TEST_F(StateFile, IsNotMadeWhenTheTokenFunctionThrowsAnything) {
  const auto opened = Client::open({.url = nowhere.url(), .state = path, .token = []() -> std::string { throw 1; }});
  EXPECT_EQ(opened.error().code, "no_token");
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST_F(StateFile, ShowsAChatsRowInsideItsTransactionAndNotAfterARollback) {
  const auto opened = client::make_sqlite_store(client::open_state_file(path).value());
  client::Store& store = *opened;
  store.begin();
  store.put_chat({.chat = "user:bob", .unread = 1});
  store.put_chat({.chat = "user:carol", .unread = 2});
  EXPECT_EQ(store.unread_total(), 3U);
  store.put_chat({.chat = "user:dave"});
  store.erase_chat("user:dave");
  EXPECT_FALSE(store.chat("user:dave"));
  store.put_chat({.chat = "user:bob", .unread = 4});
  store.commit();
  store.begin();
  store.put_chat({.chat = "user:bob", .unread = 5});
  EXPECT_EQ(store.chat("user:bob").value().unread, 5U);
  store.rollback();
  EXPECT_EQ(store.chat("user:bob").value().unread, 4U);
}

TEST_F(StateFile, TakesNoBadDraft) {
  const std::vector<Draft> drafts{
      {.text = "\xC3\x28"}, {.data = "[]"}, {.data = R"({},"as":"bob")"}, {}, {.text = "ok"}};
  auto alice = open();
  const auto results = alice->send_all("user:bob", drafts);
  for (std::size_t i = 0; i + 1 < drafts.size(); ++i) EXPECT_EQ(results[i].error().code, "invalid") << i;
  EXPECT_EQ(alice->outbox().waiting, 1U);
}

// Rows that grow, shrink and leave make SQLite move their neighbours between pages, which is how copies get left
// behind.
TEST_F(StateFile, KeepsNoTraceOfRecalledText) {
  constexpr std::uint64_t count = 3000;
  const auto opened = client::make_sqlite_store(client::open_state_file(path).value());
  client::Store& store = *opened;
  client::Notices notices;
  client::Ledger ledger(store, notices);
  std::mt19937 random(1);
  const auto secret = [](std::uint64_t seq) { return "<secret " + std::to_string(seq) + ">"; };
  const auto apply = [&](std::string_view type, std::uint64_t seq) {
    protocol::ObjectWriter event(type);
    event.string("chat", "user:bob").integer("seq", seq).string("text", secret(seq) + std::string(random() % 600, '.'));
    client::apply_event(ledger, json_of(event.take()));
  };
  ledger
      .transact([&] {
        ledger.edit_meta().queues_messages = true;
        for (std::uint64_t seq = 1; seq <= count; ++seq) apply("message", seq);
        for (std::uint64_t i = 0; i < count; ++i) apply("edited", 1 + random() % count);
        store.dequeue(count / 2);
      })
      .value();
  ledger
      .transact([&] {
        for (std::uint64_t i = 1; i < count; ++i) apply("recalled", 1 + i * 7 % count);
      })
      .value();

  ledger.transact([&] { apply("message", 1); }).value();  // Writes cached pages to the log again.

  const std::string bytes = read_file(path) + read_file(path.string() + "-wal");
  std::set<std::string> found;
  for (auto at = bytes.find("<secret "); at != std::string::npos; at = bytes.find("<secret ", at + 1)) {
    found.insert(bytes.substr(at, bytes.find('>', at) + 1 - at).substr(0, 16));
  }
  EXPECT_EQ(found, std::set{secret(1)});
  EXPECT_EQ(store.messages("user:bob", {.limit = count}).size(), count);
}

TEST(Url, NamesTheHostThePortAndThePath) {
  const auto show = [](std::string_view url) {
    const auto endpoint = client::parse_endpoint(url);
    return endpoint ? endpoint->host + " " + endpoint->port + " " + endpoint->target : endpoint.error().code;
  };
  EXPECT_EQ(show("ws://127.0.0.1:7420"), "127.0.0.1 7420 /v1/ws");
  EXPECT_EQ(show("http://localhost/chat/"), "localhost 80 /chat/v1/ws");
  EXPECT_EQ(show("wss://chat.test"), "chat.test 443 /v1/ws");
  EXPECT_EQ(show("ws://[::1]:9/v1/ws"), "::1 9 /v1/ws");
  for (const char* bad :
       {"", "localhost:1", "ftp://localhost", "ws://", "ws://a:0", "ws://a:70000", "ws://a/\r\nX: y"}) {
    EXPECT_EQ(show(bad), "invalid") << bad;
  }
}

TEST(ReplyId, IsTheSameInEveryVersion) {
  const Message question{.from = "alice", .id = "k7"};
  EXPECT_EQ(reply_id(question), "re-73b85ccc7e27f119fd5a8d3264426a0a");
  EXPECT_NE(reply_id(question, "2"), reply_id(question));
}

}  // namespace
}  // namespace bida::test
