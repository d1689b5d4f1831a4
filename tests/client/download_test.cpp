// Downloading files from the real server.
#include <future>

#include "client/live_files.hpp"

namespace bida::test {
namespace {

class Downloading : public LiveFiles {
 protected:
  /// Starts a download that gets only the first MiB, and returns once it has.
  std::future<Status> download_and_stall() {
    bobs_files.plan("GET", {.down = {.passed_bytes = one_mib}});
    const DownloadOptions options{.on_progress = [this](std::uint64_t so_far, std::uint64_t) { received = so_far; }};
    auto outcome =
        std::async(std::launch::async, [this, options] { return bob->download(file, path, options, patiently); });
    EXPECT_TRUE(eventually([&] { return received == one_mib; }));
    EXPECT_FALSE(exists(path));
    return outcome;
  }

  std::vector<std::filesystem::path> in_folder() const {
    return {std::filesystem::directory_iterator(path.parent_path()), std::filesystem::directory_iterator()};
  }

  void expect_saved() {
    EXPECT_TRUE(read_file(path) == bytes);
    EXPECT_EQ(in_folder(), std::vector{path});
  }

  void expect_resumed() { EXPECT_TRUE(mentions(bobs_files.requests("GET").back(), "Range: bytes=1048576-\r")); }

  const std::string bytes = random_bytes(2 * one_mib);
  const std::string file = deliver(bytes);
  const std::filesystem::path path = folder / "saved";
  std::atomic<std::uint64_t> received = 0;
};

TEST_F(Downloading, ItGoesOnAfterACutLink) {
  std::future<Status> outcome = download_and_stall();
  EXPECT_EQ(bob->download(file, path).error().code, "conflict");
  bobs_files.cut();
  outcome.get().value();
  expect_saved();
  expect_resumed();
}

TEST_F(Downloading, ClosingTheClientEndsItAndTheNextRunGoesOn) {
  std::future<Status> outcome = download_and_stall();
  bob->close();
  EXPECT_EQ(outcome.get().error().code, "closed");
  bob.reopen();
  bob->download(file, path, {}, patiently).value();
  expect_saved();
  expect_resumed();
}

TEST_F(Downloading, APartThatIsWrongOrTooLongIsDropped) {
  for (const std::size_t size : {one_mib, 3 * one_mib}) {
    received = 0;
    std::filesystem::remove(path);
    std::future<Status> outcome = download_and_stall();
    bob->close();
    outcome.wait();
    std::ofstream(in_folder().at(0)) << std::string(size, 'x');
    bob.reopen();
    bob->download(file, path, {}, patiently).value();
    expect_saved();
  }
}

TEST_F(Downloading, BytesThatWereAlteredOnTheWayNeverGetThePath) {
  bobs_files.plan("GET", {.down = {.is_altered = true}}, 4);
  EXPECT_EQ(bob->download(file, path, {}, patiently).error().code, "damaged");
  EXPECT_TRUE(in_folder().empty());
  bob->download(file, path, {}, patiently).value();
  expect_saved();
}

TEST_F(Downloading, AFileThatIsDamagedOnTheServerFails) {
  for (const std::string& id : {file, deliver("small")}) {
    std::fstream(server.data() / "store" / "files" / id.substr(0, 2) / id, std::ios::in | std::ios::out) << "rot";
    EXPECT_EQ(bob->download(id, path, {}, patiently).error().code, "damaged");
    EXPECT_TRUE(in_folder().empty());
  }
}

TEST_F(Downloading, ItReplacesAFileOnlyIfAsked) {
  std::future<Status> outcome = download_and_stall();
  write("saved", "mine");
  bobs_files.cut();
  EXPECT_EQ(outcome.get().error().code, "exists");
  EXPECT_EQ(bob->download(file, path, {}, patiently).error().code, "exists");
  EXPECT_EQ(read_file(path), "mine");
  bob->download(file, path, {.overwrite = true}, patiently).value();
  expect_saved();
}

TEST_F(Downloading, ItWaitsOutARefusalThatPassesAndEndsAtOneThatIsFinal) {
  const std::string expired = R"({"type":"bye","code":"token_expired","retry":true})";
  bobs_files.plan("GET", {.answer = "HTTP/1.1 401 Unauthorized\r\n\r\n" + expired});
  EXPECT_TRUE(downloaded(bob, file) == bytes);
  bobs_files.plan("GET", {.answer = "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"});
  EXPECT_TRUE(downloaded(bob, file) == bytes);
  bobs_files.plan("GET", {.answer = "HTTP/1.1 503 Busy\r\nRetry-After: 3600\r\nContent-Length: 0\r\n\r\n"});
  EXPECT_EQ(bob->download(file, path, {}, {.timeout = std::chrono::milliseconds(600)}).error().code, "timeout");

  EXPECT_EQ(bob->download(std::string(32, '0'), path, {}, patiently).error().code, "not_found");
  EXPECT_EQ(bob->download("../info", path, {}, patiently).error().code, "invalid");
  EXPECT_EQ(bob->download(file, folder / "no" / "such", {}, patiently).error().code, "local_file");
  EXPECT_TRUE(in_folder().empty());
}

TEST_F(Downloading, ARevokedTokenIsReplacedBeforeTheNextTryAndASecondKeepsThePart) {
  bob.options.token = [count = std::make_shared<std::atomic<int>>()] {
    return make_token("bob", false, std::chrono::hours(++*count));
  };
  bob.reopen();
  std::future<Status> outcome = download_and_stall();
  const std::string revoked = R"({"type":"bye","code":"revoked","retry":false})";
  bobs_files.plan("GET", {.answer = "HTTP/1.1 401 Unauthorized\r\n\r\n" + revoked}, 2);
  bobs_files.cut();
  EXPECT_EQ(outcome.get().error().code, "revoked");
  const std::vector<std::string> requests = bobs_files.requests("GET");
  EXPECT_NE(requests.back(), requests.at(requests.size() - 2));
  bob->download(file, path, {}, patiently).value();
  expect_saved();
  expect_resumed();
}

TEST_F(Downloading, ACallThatGoesSilentIsGivenUp) {
  bobs_files.plan("GET", {.down = {.passed_bytes = 10}});
  const Result<client::HttpAnswer> answer = client::http_call(client::parse_endpoint(bobs_files.url()).value(),
                                                              {"GET", "/v1/files/" + file, make_token("bob")}, {},
                                                              {.silence = std::chrono::milliseconds(200)});
  EXPECT_TRUE(mentions(answer.error().message, "stalled"));
}

TEST_F(Downloading, ALinkIsAWholeAddress) {
  const FileLink link = bob->file_link(file, patiently).value();
  EXPECT_TRUE(link.url.starts_with("http" + bobs_files.url().substr(2) + "/v1/files/" + file + "?"));
  EXPECT_GT(link.expires_at, 0);
}

}  // namespace
}  // namespace bida::test
