// How the core uploads one request's files, whatever the server answers.
#include "client/upload_rig.hpp"

namespace bida::test {
namespace {

using Uploading = UploadRig;

TEST_F(Uploading, TheMessageGoesWithTheUploadsIdAndTheCopyGoesWithItsOk) {
  send_files("m", "a").value();
  EXPECT_EQ(find_call('a')->request.headers.at("Upload-Metadata"), "filename YS5wbmc=,filetype aW1hZ2UvcG5n");
  create('a', '1');
  EXPECT_EQ(call_for('a'), "PATCH 1 0");
  rig.core().uploader().on_progress(rig.now(), find_call('a')->number, 40);
  rig.wait(20'000);
  const MessageFile shown{
      .name = "a.png", .type = "image/png", .size = 100, .path = "copies/" + hex('a'), .uploaded_bytes = 40};
  EXPECT_EQ(only_message().files, std::vector{shown});
  EXPECT_EQ(only_message().state, State::pending);
  EXPECT_EQ(written(), Ids{});

  complete('a');
  EXPECT_EQ(last_file_sent(), hex('1'));
  EXPECT_EQ(only_message().state, State::pending);
  EXPECT_EQ(released(), Ids{});
  accept("m");
  EXPECT_EQ(released(), Ids{hex('a')});
  EXPECT_EQ(only_message().files.at(0),
            (MessageFile{.id = hex('1'), .name = "a.png", .type = "image/png", .size = 100}));
  EXPECT_EQ(rig.core().ledger().totals().copied_bytes, 0U);
  EXPECT_TRUE(rig.calls.empty());
}

TEST_F(Uploading, ARestartAsksForTheOffsetAndGoesOnFromThere) {
  send_files("m", "a").value();
  create('a', '1');
  rig.restart();
  rig.settle();
  EXPECT_EQ(call_for('a'), "");
  EXPECT_EQ(rig.core().ledger().totals().copied_bytes, 100U);
  rig.connect();
  EXPECT_EQ(call_for('a'), "HEAD 1");
  reply('a', 200, {{"upload-offset", "60"}, {"upload-length", "100"}});
  EXPECT_EQ(call_for('a'), "PATCH 1 60");
  EXPECT_EQ(find_call('a')->request.body_bytes, 40U);
}

TEST_F(Uploading, APassingFailureIsFollowedByAWaitAndAHead) {
  send_files("m", "a").value();
  create('a', '1');
  const std::vector<Result<client::HttpAnswer>> failures{Error{"network", "cut"}, Error{"timeout", "stalled"},
                                                         client::HttpAnswer{409}, client::HttpAnswer{502},
                                                         client::HttpAnswer{204, {{"upload-offset", "0"}}}};
  for (const auto& failure : failures) {
    end_call('a', failure);
    EXPECT_EQ(call_for('a'), "");
    EXPECT_FALSE(std::get<UploadProgress>(rig.notices.back()).delay.code.empty());
    rig.wait(5'000);
    ASSERT_EQ(call_for('a'), "HEAD 1");
    reply('a', 200, {{"upload-offset", "0"}});
  }
}

TEST_F(Uploading, RetryAfterIsHonouredThroughARetryAndANewConnection) {
  send_files("m", "a").value();
  for (const unsigned status : {429U, 503U}) {
    reply('a', status, {{"retry-after", "120"}});
    const std::int64_t due_ms = rig.now().steady_ms + 120'000;
    rig.core().retry(rig.now(), "m").value();
    rig.cut();
    rig.connect();
    rig.wait(due_ms - 1 - rig.now().steady_ms);
    EXPECT_EQ(call_for('a'), "");
    rig.wait(1);
    ASSERT_EQ(call_for('a'), "POST");
  }
}

TEST_F(Uploading, ACopyThatCannotBeReadForNowAProxysNotFoundAndALockedHeadAreWaitedOut) {
  send_files("m", "a").value();
  create('a', '1');
  end_call('a', Error{"storage", "Too many open files"});
  rig.wait(250);
  ASSERT_EQ(call_for('a'), "HEAD 1");
  reply('a', 404);
  rig.wait(500);
  ASSERT_EQ(call_for('a'), "HEAD 1");
  reply('a', 423, {{"retry-after", "5"}});
  rig.wait(4999);
  EXPECT_EQ(call_for('a'), "");
  rig.wait(1);
  EXPECT_EQ(call_for('a'), "HEAD 1");
}

TEST_F(Uploading, TheWaitForAnAnswerCountsFromTheEndOfTheUpload) {
  send_files("photo", "a").value();
  send_text("after");
  rig.wait(client::unconfirmed_after_ms);
  upload('a', '1');
  accept("photo");
  rig.wait(client::unconfirmed_after_ms - 1);
  EXPECT_EQ(rig.messages("user:bob").back().state, State::pending);
  rig.core().notices().take_changes();
  rig.wait(1);
  EXPECT_EQ(rig.messages("user:bob").back().state, State::unconfirmed);
  EXPECT_TRUE(rig.core().notices().take_changes());
}

TEST_F(Uploading, ARefusedTokenIsReplaced) {
  send_files("m", "a").value();
  rig.token = [] { return std::string("t2"); };
  reply('a', 401, {}, R"({"type":"bye","code":"token_expired","retry":true})");
  rig.wait(250);
  EXPECT_EQ(find_call('a')->request.token, "t2");
}

TEST_F(Uploading, ANewConnectionEndsACallThatHasBeenSilent) {
  send_files("m", "a").value();
  create('a', '1');
  rig.cut();
  rig.connect();
  EXPECT_EQ(call_for('a'), "PATCH 1 0");
  rig.wait(5'000);
  rig.cut();
  rig.connect();
  EXPECT_EQ(call_for('a'), "HEAD 1");
  EXPECT_EQ(rig.calls.size(), 1U);
}

TEST_F(Uploading, ALostUploadIsMadeAgainButNotForEver) {
  send_files("m", "a").value();
  int creations = 0;
  for (; call_for('a') == "POST"; ++creations) {
    ASSERT_LT(creations, 20);
    create('a', '1');
    if (!call_for('a').empty()) reply('a', 404, {{"tus-resumable", "1.0.0"}});
  }
  EXPECT_GT(creations, 3);
  EXPECT_EQ(only_message().error.code, "not_found");
}

TEST_F(Uploading, AFinalRefusalKeepsTheCopyForARetry) {
  send_files("m", "a").value();
  reply('a', 413, {}, R"({"type":"error","code":"too_large","message":"over the limit"})");
  EXPECT_EQ(only_message().error, (Error{"too_large", "over the limit"}));
  rig.restart();
  rig.connect();
  EXPECT_TRUE(rig.core().files().holds(hex('a')));
  EXPECT_TRUE(rig.calls.empty());

  const std::string id = rig.core().retry(rig.now(), "m").value();
  rig.settle();
  EXPECT_EQ(released(), Ids{});
  EXPECT_EQ(rig.core().ledger().totals().copied_bytes, 100U);
  upload('a', '1');
  EXPECT_EQ(written(), Ids{id});
}

TEST_F(Uploading, AWrongChecksumIsUploadedAgainAndFailsTheThirdTime) {
  send_files("m", "a").value();
  for (const char id : {'1', '2', '3'}) {
    create('a', id);
    complete('a', "wrong");
    EXPECT_EQ(call_for(0), std::string("DELETE ") + id);
    reply(0, 204);
  }
  EXPECT_EQ(only_message().error.code, "damaged");
  EXPECT_EQ(written(), Ids{});
  EXPECT_TRUE(rig.calls.empty());
}

TEST_F(Uploading, AnExpiredFileIsUploadedAgainAndSentUnderTheSameId) {
  send_files("m", "ab").value();
  upload('a', '1');
  upload('b', '2');
  refuse("m", "not_found", hex('1'));
  upload('a', '3');
  EXPECT_EQ(call_for('b'), "HEAD 2");
  complete('b');
  EXPECT_EQ(written(), (Ids{"m", "m"}));
  EXPECT_EQ(last_file_sent(), hex('3'));
}

TEST_F(Uploading, AForwardedFileThatIsGoneFailsTheMessage) {
  submit(R"({"type":"send","id":"m","chat":"user:bob","files":[{"file":")" + hex('1') + "\"}]}",
         {{.name = "theirs.pdf", .upload = hex('1'), .finished = true}})
      .value();
  refuse("m", "not_found", hex('1'));
  EXPECT_EQ(only_message().error.code, "not_found");
  EXPECT_EQ(only_message().files.at(0).name, "theirs.pdf");
  EXPECT_TRUE(rig.calls.empty());
}

TEST_F(Uploading, ATransmittedSendIsRepeatedAsItWasAndCannotBeCancelled) {
  send_files("m", "a").value();
  upload('a', '1');
  const std::string first = rig.writes.at(0).dump();
  EXPECT_EQ(rig.core().discard("m").error().code, "conflict");
  rig.restart();
  EXPECT_EQ(rig.core().discard("m").error().code, "conflict");
  rig.connect();
  EXPECT_EQ(rig.writes.at(0).dump(), first);
  EXPECT_TRUE(rig.calls.empty());
}

TEST_F(Uploading, DiscardingCancelsTheCallAndTerminatesTheUpload) {
  send_files("m", "a").value();
  create('a', '1');
  rig.core().discard("m").value();
  rig.settle();
  EXPECT_EQ(call_for('a'), "");
  EXPECT_EQ(released(), Ids{hex('a')});
  end_call(0, Error{"network", "cut"});
  rig.wait(250);
  EXPECT_EQ(call_for(0), "DELETE 1");
  EXPECT_EQ(rig.store.refusal("m")->code, "cancelled");
}

TEST_F(Uploading, AnUploadThatIsCreatedAfterItsMessageWasDiscardedIsTerminated) {
  send_files("m", "a").value();
  rig.core().discard("m").value();
  rig.settle();
  create('a', '1');
  EXPECT_EQ(call_for(0), "DELETE 1");
}

TEST_F(Uploading, NothingIsSentOrReleasedThatTheStoreHasNotSaved) {
  send_files("m", "a").value();
  create('a', '1');
  rig.disk.failing = true;
  complete('a');
  EXPECT_FALSE(rig.core().discard("m"));
  EXPECT_EQ(written(), Ids{});
  EXPECT_EQ(released(), Ids{});
  rig.disk.failing = false;
  rig.wait(250);
  EXPECT_EQ(call_for('a'), "HEAD 1");
  complete('a');
  EXPECT_EQ(written(), Ids{"m"});
}

TEST_F(Uploading, ARepeatIsTheSameRequestInTheOutboxAndAfterIt) {
  send_files("m", "a").value();
  EXPECT_EQ(send_files("m", "b").value(), "m");
  EXPECT_FALSE(rig.core().files().holds(hex('b')));
  EXPECT_EQ(send_files("m", "bc").error().code, "id_conflict");
  upload('a', '1');
  accept("m");
  rig.restart();
  rig.connect();
  ASSERT_FALSE(rig.store.request("m"));

  send_files("m", "c").value();
  EXPECT_TRUE(rig.calls.empty());
  EXPECT_EQ(last_file_sent(), hex('1'));
}

TEST_F(Uploading, ARepeatOfAnotherDevicesSendTakesThatMessagesFiles) {
  const std::string earlier =
      R"({"seq":1,"from":"alice","id":"m","files":[{"name":"a.png","type":"image/png","size":100,"file":")" + hex('9') +
      "\"}]}";
  rig.server =
      json_of(R"({"pageItems":1,"history":{"user:bob":[)" + earlier + R"(,{"seq":2,"from":"bob","id":"m"}]}})");
  send_files("m", "a").value();
  upload('a', '1');
  refuse("m", "id_conflict");
  EXPECT_EQ(call_for(0), "DELETE 1");
  EXPECT_EQ(call_for('a'), "HEAD 9");
  complete('a');
  EXPECT_EQ(last_file_sent(), hex('9'));
  refuse("m", "id_conflict");
  EXPECT_EQ(only_message().error.code, "id_conflict");
}

TEST_F(Uploading, AnEditKeepsAMessagesFilesAndARecallErasesThem) {
  rig.server = json_of(R"({"chats":[{"chat":"user:bob"}]})");
  rig.push("[" + message_at(1, "user:bob", 1, R"({"files":[{"file":"f","name":"secret.pdf","size":7,"width":3}]})") +
           "]");
  rig.push(R"([{"type":"edited","pos":2,"chat":"user:bob","seq":1,"rev":1,"text":"new"}])");
  const std::vector<MessageFile> files{{.id = "f", .name = "secret.pdf", .size = 7, .width = 3}};
  EXPECT_EQ(rig.handled.at(0).files, files);
  EXPECT_EQ(only_message().files, files);
  rig.push(R"([{"type":"recalled","pos":3,"chat":"user:bob","seq":1,"from":"bob"}])");
  EXPECT_TRUE(only_message().files.empty());
}

class UploadingWithASmallOutbox : public UploadRig {
 protected:
  UploadingWithASmallOutbox() : UploadRig({.outbox_limit_bytes = 1500}) {}
};

TEST_F(UploadingWithASmallOutbox, FilesCountAgainstItsLimitUntilTheyAreDiscarded) {
  send_files("m", "a", 1000).value();
  reply('a', 403);
  EXPECT_EQ(send_files("n", "b", 1000).error().code, "outbox_full");
  rig.core().discard(rig.core().retry(rig.now(), "m").value()).value();
  EXPECT_TRUE(send_files("n", "b", 1000));
}

}  // namespace
}  // namespace bida::test
