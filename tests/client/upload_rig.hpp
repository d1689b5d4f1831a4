// A connected core whose HTTP calls a test answers.
#pragma once

#include <gtest/gtest.h>

#include "client/rig.hpp"

namespace bida::test {

class UploadRig : public testing::Test {
 protected:
  using Ids = std::vector<std::string>;
  using Headers = std::map<std::string, std::string>;

  explicit UploadRig(client::CoreOptions options = {}) : rig(std::move(options)) { rig.connect(); }

  /// A file's id, or a copy's name, that is all one digit.
  static std::string hex(char digit) { return std::string(protocol::file_id_digits, digit); }

  /// Queues a message with a file for each digit, which names its copy. Each has the checksum "sum".
  Result<std::string> send_files(const std::string& id, const std::string& digits, std::uint64_t size = 100,
                                 const std::string& chat = "user:bob") {
    protocol::ArrayWriter named;
    std::vector<client::OutboxFile> files;
    for (const char digit : digits) {
      named.add(protocol::ObjectWriter().string("file", hex(digit)).take());
      files.push_back({.copy = hex(digit), .name = "a.png", .type = "image/png", .size = size, .sha256 = "sum"});
    }
    protocol::ObjectWriter frame("send");
    return submit(frame.string("id", id).string("chat", chat).json("files", named.take()).take(), files);
  }

  Result<std::string> submit(const Result<std::string>& frame, const std::vector<client::OutboxFile>& files) {
    Result<std::string> id = rig.core().submit(rig.now(), {&frame, 1}, {&files, 1}).front();
    rig.settle();
    return id;
  }

  void send_text(const std::string& id, const std::string& chat = "user:bob") {
    rig.write(protocol::ObjectWriter("send").string("id", id).string("chat", chat).string("text", "hi").take()).value();
  }

  /// The call for that copy, or with 0 the one that terminates an upload.
  const client::UploadCall* find_call(char copy) const {
    for (const auto& [number, call] : rig.calls) {
      if (call.copy == (copy == 0 ? "" : hex(copy))) return &call;
    }
    return nullptr;
  }

  /// "PATCH 1 40" for a call that appends to the upload hex('1') from offset 40. Empty if there is none.
  std::string call_for(char copy) const {
    const client::UploadCall* call = find_call(copy);
    if (call == nullptr) return "";
    const client::HttpRequest& request = call->request;
    if (request.method == "POST") return request.method;
    return request.method + ' ' + request.path.back() +
           (request.method == "PATCH" ? ' ' + request.headers.at("Upload-Offset") : "");
  }

  void end_call(char copy, const Result<client::HttpAnswer>& answer) {
    if (find_call(copy) == nullptr) throw std::logic_error("there is no call for that copy");
    const std::uint64_t number = find_call(copy)->number;
    rig.calls.erase(number);
    rig.core().uploader().on_answer(rig.now(), number, answer);
    rig.settle();
  }

  void reply(char copy, unsigned status, Headers headers = {}, std::string body = {}) {
    end_call(copy, client::HttpAnswer{status, std::move(headers), std::move(body)});
  }

  void create(char copy, char upload) {
    ASSERT_EQ(call_for(copy), "POST");
    reply(copy, 201, {{"location", "/v1/files/" + hex(upload)}, {"upload-offset", "0"}});
  }

  void complete(char copy, const std::string& sha256 = "sum") {
    reply(copy, 204, {{"upload-offset", "100"}, {"bida-sha256", sha256}});
  }

  void upload(char copy, char id) {
    create(copy, id);
    complete(copy);
  }

  void accept(const std::string& id) { rig.push(R"([{"type":"ok","head":0,"seq":1,"at":1,"id":")" + id + "\"}]"); }

  void refuse(const std::string& id, const std::string& code, const std::string& file = {}) {
    protocol::ObjectWriter error("error");
    error.string("id", id).string("code", code).string("message", "no");
    if (!file.empty()) error.string("file", file);
    rig.push("[" + error.take() + "]");
  }

  /// The ids of the writes that this connection was given.
  Ids written() const {
    Ids ids;
    for (const Json& write : rig.writes) ids.push_back(client::text_of(write["id"]));
    return ids;
  }

  std::string last_file_sent() const { return client::text_of(rig.writes.back()["files"].items()[0]["file"]); }
  Message only_message() { return rig.messages("user:bob").at(0); }
  Ids released() { return rig.core().files().take_released_copies(); }

  Rig rig;
};

}  // namespace bida::test
