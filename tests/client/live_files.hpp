// The real server, with a FileProxy in front of it for each of alice and bob.
#pragma once

#include <fstream>
#include <random>

#include "client/file_proxy.hpp"
#include "client/live.hpp"
#include "client/transport/http_call.hpp"

namespace bida::test {

inline constexpr std::size_t one_mib = std::size_t{1} << 20U;

inline std::string random_bytes(std::size_t count) {
  std::mt19937_64 random(count);
  std::vector<std::uint64_t> words(count / sizeof(std::uint64_t) + 1);
  for (std::uint64_t& word : words) word = random();
  return {reinterpret_cast<const char*>(words.data()), count};
}

class LiveFiles : public Live {
 protected:
  explicit LiveFiles(std::vector<std::string> flags = {}) : Live(std::move(flags)) {
    alice.options.url = alices_files.url();
    bob.options.url = bobs_files.url();
    alice.reopen();
    bob.reopen();
  }

  // The clients would otherwise outlive the proxies, whose ports another test may get.
  void TearDown() override {
    alice->close();
    bob->close();
  }

  static std::uint16_t port_of(const Proxy& proxy) {
    const std::string url = proxy.url();
    return static_cast<std::uint16_t>(std::stoi(url.substr(url.rfind(':') + 1)));
  }

  std::filesystem::path write(const std::string& name, const std::string& bytes) const {
    std::ofstream(folder / name, std::ios::binary) << bytes;
    return folder / name;
  }

  /// Alice queues one file for bob.
  std::string send(const std::string& bytes, const std::string& id = {}) {
    return alice->send("user:bob", {.id = id, .files = {{.bytes = bytes, .name = "data.bin"}}}).value();
  }

  /// The same, and returns the file's id once bob has the message.
  std::string deliver(const std::string& bytes) {
    alice->wait_for(send(bytes), patiently).value();
    return bob.history("user:alice").back().files.at(0).id;
  }

  static std::string downloaded(Device& device, const std::string& file) {
    const Scratch scratch;
    device->download(file, scratch / "file", {}, patiently).value();
    return read_file(scratch / "file");
  }

  /// Bob has one message, with those bytes, and alice's device no longer has them.
  void expect_arrived(const std::string& bytes) {
    alice->flush(patiently).value();
    const std::vector<Message> messages = bob.history("user:alice");
    ASSERT_EQ(messages.size(), 1U);
    EXPECT_TRUE(downloaded(bob, messages[0].files.at(0).id) == bytes);
    EXPECT_TRUE(eventually([&] { return !exists(copies()); }));
  }

  std::filesystem::path copies() const { return alice.options.state.string() + "-files"; }

  /// The id in the last PATCH.
  std::string last_upload() const { return alices_files.requests("PATCH").back().substr(16, 32); }

  /// What the server says of one of alice's uploads.
  client::HttpAnswer ask_about(const std::string& upload) const {
    const auto endpoint = client::parse_endpoint("ws://127.0.0.1:" + std::to_string(server.port())).value();
    const client::HttpRequest head{"HEAD", "/v1/files/" + upload, make_token("alice"), {{"Tus-Resumable", "1.0.0"}}};
    return client::http_call(endpoint, head, {}, {}).value();
  }

  /// Sends a file whose first PATCH loses all but its first MiB, and returns once the server has stored some of that.
  std::string send_and_stall(const std::string& bytes) {
    alices_files.plan("PATCH", {.up = {.passed_bytes = one_mib}});
    std::string id = send(bytes);
    alice->start().value();
    EXPECT_TRUE(eventually([&] { return alices_files.stalls() == 1; }));
    EXPECT_TRUE(eventually([&] { return ask_about(last_upload()).header("upload-offset") != "0"; }));
    return id;
  }

  Scratch folder;
  FileProxy alices_files{port_of(alice.proxy), server.port()};
  FileProxy bobs_files{port_of(bob.proxy), server.port()};
};

}  // namespace bida::test
