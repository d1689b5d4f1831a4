// A bot that answers every direct message exactly once, however often it is killed and started again.
//
//   BIDA_TOKEN=$(build/bida token bot) build/examples/bot/example_bot ws://127.0.0.1:7420 bot.db
#include <bida/client.hpp>
#include <cstdlib>
#include <iostream>
#include <string>

namespace {

/// A real bot asks its own back end here, and is called again whenever the token is about to expire.
std::string fetch_token() {
  const char* token = std::getenv("BIDA_TOKEN");
  return token != nullptr ? token : "";
}

std::string answer(const std::string& text) {
  return "Got your " + std::to_string(text.size()) + " bytes.";
}

void serve(const std::string& url, const std::string& state) {
  auto bot = bida::Client::open({.url = url, .state = state, .token = fetch_token, .start = bida::Start::oldest});

  bot->on_connection([](const bida::Connection& connection) {
    if (connection.phase == bida::Connection::Phase::online) std::cerr << "Online.\n";
    if (connection.phase == bida::Connection::Phase::waiting)
      std::cerr << "Offline: " << connection.reason.message << '\n';
  });
  bot->on_failure([&](const bida::Failure& failure) {
    std::cerr << "An answer was refused: " << failure.error.message << '\n';
    bot->discard(failure.id);
  });
  bot->on_message([&](const bida::Message& message) {
    if (message.mine || message.recalled || !message.chat.starts_with("user:")) return;
    // After a crash this handler may get the message again; reply_id() makes the second answer a repeat of the first.
    // value() throws if the answer cannot be queued, which leaves the message for the next run.
    bot->send(message.chat, {.text = answer(message.text), .id = bida::reply_id(message)}).value();
  });

  bot->run().value();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: BIDA_TOKEN=... example_bot URL STATE_FILE\n";
    return 2;
  }
  try {
    serve(argv[1], argv[2]);
  } catch (const bida::Exception& error) {
    std::cerr << "example_bot: " << error.what() << '\n';
    return 1;
  }
  return 0;
}
