// Real clients against the real server, for tests.
#pragma once

#include <gtest/gtest.h>

#include <mutex>
#include <optional>
#include <thread>

#include "bida/client.hpp"
#include "support/proxy.hpp"
#include "support/server.hpp"

namespace bida::test {

using Texts = std::vector<std::string>;

inline const Wait patiently{.timeout = patience};

/// "first", "first + 1", ... "last".
inline Texts numbered(int first, int last) {
  Texts texts;
  for (int n = first; n <= last; ++n) texts.push_back(std::to_string(n));
  return texts;
}

inline bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// A list that handlers add to while a test reads it.
class Log {
 public:
  void add(const std::string& text) {
    const std::lock_guard lock(mutex_);
    texts_.push_back(text);
  }

  Texts all() const {
    const std::lock_guard lock(mutex_);
    return texts_;
  }

  /// All of it, once it is that long.
  Texts after(std::size_t count) const {
    EXPECT_TRUE(eventually([&] { return all().size() >= count; }));
    return all();
  }

 private:
  mutable std::mutex mutex_;
  Texts texts_;
};

/// One user's client, with its own state file and its own proxy in front of the server.
class Device {
 public:
  Device(const Server& server, const std::string& user, bool admin = false)
      : proxy(server.port()), options{.url = proxy.url(), .state = scratch_ / "state.db", .token = [=] {
                                        return make_token(user, admin);
                                      }} {
    reopen();
  }

  Client* operator->() { return &client_.value(); }

  /// Closes the client and opens its file again, offline.
  void reopen() {
    runner_ = {};
    client_.reset();
    client_.emplace(Client::open(options).value());
    client_->on_message([this](const Message& message) { handled.add(message.text); });
    client_->on_reset([this](const std::string& reason) { resets.add(reason); });
  }

  /// Runs the handlers on a thread.
  void run() {
    runner_ = std::jthread([this](const std::stop_token& stop) { (*this)->run(stop); });
  }

  void go_online() {
    run();
    sync();
  }

  void sync() { (*this)->sync(patiently).value(); }

  void send(const std::string& chat, const Texts& texts) {
    std::vector<Draft> drafts;
    for (const std::string& text : texts) drafts.push_back({.text = text});
    for (const auto& id : (*this)->send_all(chat, drafts)) id.value();
  }

  void deliver(const std::string& chat, const Texts& texts) {
    send(chat, texts);
    (*this)->flush(patiently).value();
  }

  /// The whole of a chat, as the server has it now.
  std::vector<Message> history(const std::string& chat, std::size_t page = 1000) {
    sync();
    while (*(*this)->load_older(chat, page, patiently)) {
    }
    return (*this)->messages(chat, {.limit = SIZE_MAX}).value();
  }

  Texts texts(const std::string& chat) {
    Texts texts;
    for (const Message& message : history(chat)) texts.push_back(message.text);
    return texts;
  }

 private:
  Scratch scratch_;

 public:
  Proxy proxy;
  Options options;
  Log handled;
  Log resets;

 private:
  std::optional<Client> client_;
  std::jthread runner_;
};

/// A server, on which alice writes to bob.
class Live : public testing::Test {
 protected:
  explicit Live(std::vector<std::string> flags = {}) : server(with_usual(std::move(flags))) {}

  static std::vector<std::string> with_usual(std::vector<std::string> flags) {
    flags.insert(flags.end(), {"--rate-limit", "0", "--user-groups"});
    return flags;
  }

  void stop_server(int signal) {
    for (Device* device : {&alice, &bob}) device->proxy.route_to(0);
    server.stop(signal);
  }

  void start_server() {
    server.start();
    for (Device* device : {&alice, &bob}) device->proxy.route_to(server.port());
  }

  /// Both users have exactly these, once and in order, and bob's handler has had each once.
  void expect_once(const Texts& texts) {
    EXPECT_EQ(alice.texts("user:bob"), texts);
    EXPECT_EQ(bob.texts("user:alice"), texts);
    EXPECT_EQ(bob.handled.after(texts.size()), texts);
  }

  Server server;
  Device alice{server, "alice"};
  Device bob{server, "bob"};
};

}  // namespace bida::test
