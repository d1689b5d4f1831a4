// Search, against the real server.
#include "client/live.hpp"

namespace bida::test {
namespace {

class Searching : public Live {
 protected:
  using Live::Live;

  /// Bob's page, once the index has caught up.
  SearchPage page_for(const SearchQuery& query) {
    SearchPage page;
    EXPECT_TRUE(eventually([&] {
      page = bob->search(query, patiently).value();
      return !page.behind;
    }));
    return page;
  }

  /// The texts on all of bob's pages.
  Texts found(SearchQuery query) {
    Texts texts;
    do {
      const SearchPage page = page_for(query);
      EXPECT_LE(page.results.size(), query.limit);
      for (const Message& message : page.results) texts.push_back(message.text);
      query.page = page.next;
    } while (!query.page.empty());
    return texts;
  }

  std::string refusal_of(const SearchQuery& query) { return bob->search(query, patiently).error().code; }
};

TEST_F(Searching, FindsMessagesNewestFirstByChatAndAuthorPageByPage) {
  alice.deliver("user:bob", {"Lunch at one?", "我们去吃午饭", "no lunch, then"});
  bob.deliver("user:alice", {"lunchtime!"});
  bob.deliver("user:carol", {"lunch with Alice"});

  const Texts with_alice{"lunchtime!", "no lunch, then", "Lunch at one?"};
  EXPECT_EQ(found({.text = "LUNCH", .limit = SIZE_MAX}).size(), 4U);
  EXPECT_EQ(found({.text = "lunch", .chat = "user:alice", .limit = 1}), with_alice);
  EXPECT_EQ(found({.text = "lunch", .from = "alice"}), (Texts{"no lunch, then", "Lunch at one?"}));
  EXPECT_EQ(found({.text = R"("lunch at")"}), Texts{"Lunch at one?"});
  EXPECT_EQ(found({.text = "饭"}), Texts{"我们去吃午饭"});
  EXPECT_EQ(found({.text = "dinner"}), Texts{});
}

TEST_F(Searching, AResultIsTheMessageOfHistoryAndIsNotStored) {
  alice->send("user:bob", {.text = "the budget, @bob", .data = R"({"sum":1.50})", .mentions = {"bob"}}).value();
  alice.deliver("user:bob", {"the last one"});
  bob.sync();
  const std::vector<Message> held = *bob->messages("user:alice");

  const SearchPage page = page_for({.text = "budget"});
  ASSERT_EQ(page.results.size(), 1U);
  EXPECT_FALSE(page.truncated);
  EXPECT_EQ(*bob->messages("user:alice"), held);
  Message result = page.results.front();
  EXPECT_TRUE(mentions(result.json, R"("chat":"user:alice")"));
  result.json.clear();
  EXPECT_EQ(result, bob.history("user:alice").front());
}

TEST_F(Searching, ABadQueryFailsAndLeavesTheClientOnline) {
  bob.sync();
  EXPECT_EQ(refusal_of({.text = ""}), "invalid");
  EXPECT_EQ(refusal_of({.text = "\xff"}), "invalid");
  EXPECT_EQ(refusal_of({.text = std::string(257, 'a')}), "too_large");
  EXPECT_EQ(refusal_of({.text = "a", .chat = "alice"}), "invalid");
  EXPECT_EQ(refusal_of({.text = "a", .chat = "group:others"}), "not_found");
  EXPECT_EQ(refusal_of({.text = "a", .limit = 0}), "invalid");
  EXPECT_EQ(refusal_of({.text = "a", .page = "second"}), "invalid");
  EXPECT_EQ(bob->connection().phase, Connection::Phase::online);
}

class SearchTurnedOff : public Searching {
 protected:
  SearchTurnedOff() : Searching({"--no-search"}) {}
};

TEST_F(SearchTurnedOff, IsForbiddenBeforeAndAfterTheClientKnowsTheLimits) {
  EXPECT_EQ(refusal_of({.text = "lunch"}), "forbidden");
  bob.sync();
  EXPECT_EQ(refusal_of({.text = "lunch"}), "forbidden");
}

}  // namespace
}  // namespace bida::test
