// Which rev an edit is based on, and what follows a conflict.
#include "client/core/edits.hpp"

#include <gtest/gtest.h>

#include "client/rig.hpp"

namespace bida::test {
namespace {

/// For each write sent since the last call, its text and any `baseRev`.
using Sent = std::vector<std::string>;

class Editing : public testing::Test {
 protected:
  Editing() {
    rig.server = json_of(R"({"chats":[{"chat":"user:bob"}]})");
    rig.connect();
    rig.push("[" + message_at(1, "user:bob", 1, R"({"from":"alice"})") + "]");
  }

  std::string edit(const std::string& text, int seq = 1) {
    return *rig.write(R"({"type":"edit","chat":"user:bob","seq":)" + std::to_string(seq) + R"(,"text":")" + text +
                      "\"}");
  }

  void accept(const std::string& id, int rev) {
    rig.push(R"([{"type":"ok","id":")" + id + R"(","rev":)" + std::to_string(rev) + "}]");
  }

  void refuse(const std::string& id, const std::string& code) {
    rig.push(R"([{"type":"error","id":")" + id + R"(","code":")" + code + R"(","message":"no"}])");
  }

  void edit_elsewhere() { rig.push(R"([{"type":"edited","pos":2,"chat":"user:bob","seq":1,"rev":1,"text":"phone"}])"); }

  std::string retry(const std::string& id) {
    std::string fresh = *rig.core().retry(rig.now(), id);
    rig.settle();
    return fresh;
  }

  Sent sent() {
    Sent texts;
    for (const Json& frame : std::exchange(rig.writes, {})) {
      texts.push_back(client::text_of(frame["text"]) +
                      (frame["baseRev"].is_null() ? "" : "@" + frame["baseRev"].dump()));
    }
    return texts;
  }

  Rig rig;
};

TEST_F(Editing, AConflictKeepsTheTextAndARetryTakesTheCurrentRev) {
  const std::string id = edit("laptop");
  edit_elsewhere();
  refuse(id, "conflict");
  const Failure failure = std::get<Failure>(rig.notices.back());
  EXPECT_EQ(failure.content.text, "laptop");
  EXPECT_EQ(failure.seq, 1U);
  retry(id);
  EXPECT_EQ(sent(), (Sent{"laptop@0", "laptop@1"}));
}

TEST_F(Editing, AConflictIsReportedOnlyOnceTheOtherEditHasArrived) {
  rig.server = merged(rig.server, json_of(R"({"head":2})"));
  refuse(edit("laptop"), "conflict");
  EXPECT_EQ(rig.core().ledger().totals().failed, 0U);
  edit_elsewhere();
  EXPECT_EQ(rig.core().ledger().totals().failed, 1U);
}

TEST_F(Editing, RetryingAnotherRefusalDoesNotOverwriteAnEditThatCameMeanwhile) {
  const std::string id = edit("laptop");
  refuse(id, "rejected");
  edit_elsewhere();
  retry(id);
  EXPECT_EQ(sent(), (Sent{"laptop@0", "laptop@0"}));
}

TEST_F(Editing, QueuedEditsOfOneMessageBuildOnEachOtherOverARestart) {
  const std::string first = edit("one");
  const std::string second = edit("two");
  const std::string third = edit("three");
  rig.write(R"({"type":"send","chat":"user:carol","text":"behind"})");
  EXPECT_EQ(sent(), Sent{"one@0"});
  accept(first, 1);
  rig.restart();
  rig.connect();
  EXPECT_EQ(sent(), Sent{"two@1"});
  refuse(second, "rejected");
  EXPECT_EQ(sent(), (Sent{"three@1", "behind"}));
  EXPECT_EQ(rig.core().ledger().totals().pending_bytes, rig.store.outbox_totals().pending_bytes);
}

TEST_F(Editing, TheSecondEditDoesNotWinByLuckWhenTheFirstConflicts) {
  const std::string first = edit("one");
  edit("two");
  edit_elsewhere();
  refuse(first, "conflict");
  EXPECT_EQ(sent(), (Sent{"one@0", "two@0"}));
}

TEST_F(Editing, AnEditBuildsOnAnOwnOneWhoseEventHasYetToCome) {
  accept(edit("one"), 1);
  rig.restart();
  rig.connect();
  EXPECT_EQ(client::base_rev_for(rig.core().ledger(), "user:bob", 1, 0), 1U);
  edit("two");
  EXPECT_EQ(sent(), Sent{"two@1"});
}

TEST_F(Editing, TheRevThatTheAppNamesCountsOverTheOneHeld) {
  edit_elsewhere();
  EXPECT_EQ(client::base_rev_for(rig.core().ledger(), "user:bob", 1, 0), 0U);
  EXPECT_EQ(client::base_rev_for(rig.core().ledger(), "user:bob", 1), 1U);
}

TEST_F(Editing, AnOwnEditThatARestoreLostDoesNotSpoilTheRetry) {
  accept(edit("one"), 1);
  const std::string id = edit("two");
  refuse(id, "conflict");
  retry(id);
  EXPECT_EQ(sent(), (Sent{"one@0", "two@1", "two@0"}));
}

TEST_F(Editing, AMessageThatIsNotHeldCountsAsUneditedUntilTheServerSaysOtherwise) {
  rig.server = json_of(R"({"history":{"user:bob":[{"seq":7,"rev":4},{"seq":8,"rev":9}]}})");
  const std::string id = edit("one", 7);
  refuse(id, "conflict");
  accept(retry(id), 5);
  edit("two", 7);
  EXPECT_EQ(sent(), (Sent{"one@0", "one@4", "two@5"}));
}

TEST_F(Editing, AConflictWhoseLookupIsCutOffIsAskedForAgain) {
  rig.server = json_of(R"({"silent":true})");
  const std::string id = edit("one", 7);
  refuse(id, "conflict");
  rig.cut();
  rig.server = json_of("{}");
  rig.connect();
  EXPECT_EQ(sent(), Sent{"one@0"});
  refuse(id, "conflict");
  EXPECT_EQ(rig.core().ledger().totals().failed, 1U);
}

TEST_F(Editing, AFrameWithTheAppsOwnIdGoesAsItIs) {
  edit("one");
  rig.write(R"({"type":"edit","id":"e","chat":"user:bob","seq":1,"text":"two"})");
  EXPECT_EQ(sent(), (Sent{"one@0", "two"}));
}

TEST_F(Editing, OtherChatsPassAWaitingEditWhileTheServerHoldsTheFirstBack) {
  const std::string first = edit("one");
  edit("two");
  rig.write(R"({"type":"send","chat":"user:bob","text":"same chat"})");
  rig.write(R"({"type":"send","chat":"user:carol","text":"other chat"})");
  EXPECT_EQ(sent(), Sent{"one@0"});
  rig.wait(2'000);
  rig.write(R"({"type":"send","chat":"user:carol","text":"later"})");
  EXPECT_EQ(sent(), (Sent{"other chat", "later"}));
  refuse(first, "rejected");
  EXPECT_EQ(sent(), (Sent{"two@0", "same chat"}));
}

TEST_F(Editing, ARecallThatOvertakesEditsTakesThemOutOfTheOutbox) {
  const std::string first = edit("one");
  const std::string second = edit("two");
  const std::string recall = *rig.write(R"({"type":"recall","chat":"user:bob","seq":1})");
  rig.wait(2'000);
  accept(recall, 0);
  refuse(first, "not_found");
  EXPECT_EQ(sent(), (Sent{"one@0", ""}));
  EXPECT_EQ(rig.store.outbox_totals().last_order, 0U);
  EXPECT_EQ(rig.store.refusal(second).value().code, "not_found");
  EXPECT_TRUE(rig.link_up());
}

}  // namespace
}  // namespace bida::test
