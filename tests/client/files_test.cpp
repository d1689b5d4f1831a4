// Sending files to the real server.
#include "client/live_files.hpp"

namespace bida::test {
namespace {

class SendingFiles : public LiveFiles {
 protected:
  SendingFiles() : LiveFiles({"--user-profiles", "--file-size", "20MiB"}) {}

  void expect_resumed() {
    EXPECT_EQ(alices_files.requests("POST").size(), 1U);
    EXPECT_FALSE(mentions(alices_files.requests("PATCH").back(), "Upload-Offset: 0\r"));
  }

  const std::string bytes = random_bytes(3 * one_mib);
};

TEST_F(SendingFiles, FilesChosenOfflineArriveThoughTheirSourcesAreGone) {
  const std::string photo = random_bytes(17 * one_mib);
  const std::filesystem::path source = write("假期.JPG", photo);
  const DraftFile first{.path = source, .preview = FileSource{.bytes = "small"}, .width = 40, .height = 30};
  alice->send("user:bob", {.files = {first, {.bytes = ""}}}).value();
  std::filesystem::remove(source);
  alice.reopen();
  const MessageFile pending = alice->messages("user:bob")->at(0).files.at(0);
  EXPECT_EQ(pending.id, "");
  EXPECT_EQ(pending.name, "假期.JPG");
  EXPECT_TRUE(read_file(pending.path) == photo);
  EXPECT_EQ(read_file(pending.preview_path), "small");

  const auto progress = std::make_shared<Log>();
  alice->on_upload(
      [progress](const UploadProgress& now) { progress->add(std::to_string(now.total_bytes - now.uploaded_bytes)); });
  alice.run();
  expect_arrived(photo);
  EXPECT_TRUE(eventually([&] { return progress->all().size() > 2 && progress->all().back() == "0"; }));
  const std::vector<MessageFile> files = bob.history("user:alice").at(0).files;
  ASSERT_EQ(files.size(), 2U);
  EXPECT_EQ(files[0], (MessageFile{files[0].id, "假期.JPG", "image/jpeg", photo.size(), files[0].preview, 40, 30}));
  EXPECT_EQ(downloaded(bob, files[0].preview), "small");
  EXPECT_EQ(downloaded(bob, files[1].id), "");
  EXPECT_EQ(alice.history("user:bob").at(0).files, files);
}

TEST_F(SendingFiles, AnUploadGoesOnAfterARestart) {
  send_and_stall(bytes);
  alice.reopen();
  expect_arrived(bytes);
  expect_resumed();
}

TEST_F(SendingFiles, AnUploadGoesOnAfterACutLink) {
  send_and_stall(bytes);
  alices_files.cut();
  expect_arrived(bytes);
  expect_resumed();
}

TEST_F(SendingFiles, AnUploadGoesOnAfterTheServerWasKilled) {
  send_and_stall(bytes);
  alices_files.route_to(0);
  stop_server(SIGKILL);
  start_server();
  for (FileProxy* proxy : {&alices_files, &bobs_files}) proxy->route_to(server.port());
  expect_arrived(bytes);
  expect_resumed();
}

TEST_F(SendingFiles, ARefusalThatComesBeforeTheBodyHasGoneIsRead) {
  alices_files.plan("PATCH", {.answer = "HTTP/1.1 413 Too Large\r\nContent-Length: 6\r\n\r\n<html>"});
  const std::string large = random_bytes(16 * one_mib);
  const std::string id = send(large);
  EXPECT_EQ(alice->wait_for(id, patiently).error().code, "too_large");
  alice->retry(id).value();
  expect_arrived(large);
}

TEST_F(SendingFiles, AStalledUploadHoldsUpOnlyItsOwnChat) {
  send_and_stall(bytes);
  alice.send("user:bob", {"after"});
  alice->wait_for(*alice->send("user:carol", {.files = {{.bytes = "small"}}}), patiently).value();
  alice->catch_up(patiently).value();
  EXPECT_EQ(bob.texts("user:alice"), Texts{});
  alices_files.cut();
  alice->flush(patiently).value();
  EXPECT_EQ(bob.texts("user:alice"), (Texts{"", "after"}));
}

TEST_F(SendingFiles, DiscardingErasesTheBytesOnBothSides) {
  bob.go_online();
  const std::string id = send_and_stall(bytes);
  alice.send("user:bob", {"after"});
  alice->discard(id).value();
  EXPECT_EQ(alice->wait_for(id, patiently).error().code, "cancelled");
  EXPECT_TRUE(eventually([&] { return !exists(copies()) && ask_about(last_upload()).status == 404; }));
  expect_once({"after"});
}

TEST_F(SendingFiles, BytesThatWereAlteredOnTheWayAreNeverSent) {
  alices_files.plan("PATCH", {.up = {.is_altered = true}}, 4);
  const std::string id = send("contract");
  EXPECT_EQ(alice->wait_for(id, patiently).error().code, "damaged");
  alice->retry(id).value();
  expect_arrived("contract");
  EXPECT_EQ(alices_files.requests("POST").size(), 5U);
}

TEST_F(SendingFiles, ACopyThatHasBeenDeletedFailsItsMessageAlone) {
  const std::string id = send(bytes);
  alice.send("user:bob", {"after"});
  std::filesystem::remove_all(copies());
  EXPECT_EQ(alice->wait_for(id, patiently).error().code, "file_lost");
  alice->flush(patiently).value();
  EXPECT_EQ(bob.texts("user:alice"), Texts{"after"});
}

TEST_F(SendingFiles, ARepeatFromAnyDeviceStoresNothingAndOtherBytesConflict) {
  alice->wait_for(send("first", "m"), patiently).value();
  alice.sync();
  EXPECT_TRUE(alice->wait_for(send("first", "m"), patiently));
  EXPECT_EQ(alices_files.requests("POST").size(), 1U);

  for (const std::string content : {"first", "other"}) {
    Device other(server, "alice");
    other.options.url = alices_files.url();
    other.reopen();
    other->send("user:bob", {.id = "m", .files = {{.bytes = content, .name = "data.bin"}}}).value();
    EXPECT_EQ(other->wait_for("m", patiently).error().code, content == "first" ? "" : "id_conflict");
  }
  expect_arrived("first");
}

TEST_F(SendingFiles, AFileIsForwardedWithoutItsBytesUntilItIsRecalled) {
  deliver("news");
  const MessageFile file = bob.history("user:alice").at(0).files.at(0);
  const std::string forward = bob->send("user:carol", {.files = {{.forward = file}}}).value();
  EXPECT_EQ(bob->messages("user:carol")->at(0).files, std::vector{file});
  bob->wait_for(forward, patiently).value();
  EXPECT_TRUE(bobs_files.requests("POST").empty());

  bob->wait_for(*bob->recall("user:carol", 1), patiently).value();
  alice->recall("user:bob", 1).value();
  for (Device* device : {&alice, &bob}) {
    device->sync();
    const std::string state = device->options.state.string();
    (*device)->close();
    EXPECT_FALSE(mentions(read_file(state) + read_file(state + "-wal"), "data.bin"));
  }
  bob.reopen();
  EXPECT_EQ(bob->wait_for(*bob->send("user:carol", {.files = {{.forward = file}}}), patiently).error().code,
            "not_found");
}

TEST_F(SendingFiles, AnAvatarIsUploadedAndThoseWhoKnowItsUserCanDownloadIt) {
  alice.send("user:bob", {"hi"});
  alice->set_profile({.name = "Alice", .avatar_file = FileSource{.path = write("me.png", "face")}}).value();
  const Profile shown = alice->profile("alice")->value();
  EXPECT_EQ(alice->set_profile({.name = "Renamed", .avatar = shown.avatar}).error().code, "conflict");
  alice->flush(patiently).value();
  bob->load_profiles({"alice"}, patiently).value();
  EXPECT_EQ(downloaded(bob, bob->profile("alice")->value().avatar), "face");
}

TEST_F(SendingFiles, WhatCannotBeSentIsRefusedAtOnceAndLeavesNoCopy) {
  alice.sync();
  const DraftFile good{.bytes = "good"};
  const auto code_for = [&](const DraftFile& file) {
    return alice->send("user:bob", {.files = {good, file}}).error().code;
  };
  EXPECT_EQ(code_for({.path = folder / "missing"}), "local_file");
  EXPECT_EQ(code_for({.path = folder / "."}), "local_file");
  EXPECT_EQ(code_for({.path = alice.options.state}), "local_file");
  EXPECT_EQ(code_for({}), "invalid");
  EXPECT_EQ(code_for({.bytes = "x", .name = "\xFF"}), "invalid");
  EXPECT_EQ(code_for({.bytes = "x", .type = "a\r\nb"}), "invalid");
  EXPECT_EQ(code_for({.forward = MessageFile{}}), "invalid");
  EXPECT_EQ(code_for({.bytes = std::string(20 * one_mib + 1, 'x')}), "too_large");
  EXPECT_EQ(alice->send("user:bob", {.files = std::vector(11, good)}).error().code, "too_large");
  const FileSource large_picture{.bytes = std::string(one_mib + 1, 'x')};
  EXPECT_EQ(code_for({.bytes = "x", .preview = large_picture}), "too_large");
  EXPECT_EQ(alice->set_profile({.avatar_file = large_picture}).error().code, "too_large");
  EXPECT_EQ(alice->send("no chat", {.files = {good}}).error().code, "invalid");
  {
    const FullDisk full;
    EXPECT_EQ(code_for(good), "storage");
  }
  EXPECT_FALSE(exists(copies()));
}

TEST_F(SendingFiles, OpeningErasesWhatACrashHasLeftAndWipingErasesTheRest) {
  send("kept");
  const std::filesystem::path orphan = copies() / std::string(32, 'a');
  std::ofstream(orphan) << "half of a copy";
  alice.reopen();
  EXPECT_FALSE(exists(orphan));
  EXPECT_EQ(read_file(alice->messages("user:bob")->at(0).files.at(0).path), "kept");
  alice->wipe().value();
  EXPECT_TRUE(std::filesystem::is_empty(alice.options.state.parent_path()));
}

TEST_F(SendingFiles, ADeletedUsersDeviceErasesTheFileThatItWasUploading) {
  send_and_stall(bytes);
  Device admin(server, "admin", true);
  admin->wait_for(*admin->delete_user("alice"), patiently).value();
  EXPECT_TRUE(eventually([&] { return std::filesystem::is_empty(alice.options.state.parent_path()); }));
}

class ExpiringUploads : public LiveFiles {
 protected:
  ExpiringUploads() : LiveFiles({"--upload-expiry", "1s"}) {}

  void await_expiry() {
    ASSERT_TRUE(eventually([&] { return ask_about(last_upload()).status == 404; }));
  }
};

TEST_F(ExpiringUploads, AnUnfinishedOneIsMadeAgain) {
  const std::string bytes = random_bytes(2 * one_mib);
  send_and_stall(bytes);
  alice->close();
  await_expiry();
  alice.reopen();
  expect_arrived(bytes);
}

TEST_F(ExpiringUploads, AFinishedOneIsMadeAgainAndItsMessageKeepsItsIdAndItsPlace) {
  const auto lost = std::make_shared<Log>();
  alice.proxy.filter([lost](Proxy::Way, std::string_view text) {
    if (!mentions(text, R"("send")")) return 1;
    lost->add(std::string(text));
    return 0;
  });
  send("late", "m");
  alice.send("user:bob", {"after"});
  alice->start().value();
  lost->after(1);
  alice->close();
  await_expiry();
  alice.proxy.filter({});
  alice.reopen();
  alice->flush(patiently).value();
  EXPECT_EQ(bob.texts("user:alice"), (Texts{"", "after"}));
  const Message first = bob.history("user:alice").at(0);
  EXPECT_EQ(first.id, "m");
  EXPECT_EQ(downloaded(bob, first.files.at(0).id), "late");
}

}  // namespace
}  // namespace bida::test
