// A bot that streams its answer to every direct message, and to every message in a group that mentions it.
//
//   BIDA_TOKEN=$(build/bida token tutor) build/examples/bot/example_streaming_bot ws://127.0.0.1:7420 tutor.db
#include <algorithm>
#include <bida/client.hpp>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <string>
#include <thread>

namespace {

std::string fetch_token() {
  const char* token = std::getenv("BIDA_TOKEN");
  return token != nullptr ? token : "";
}

/// Stands in for a language model: it gives the question back, one word at a time.
void answer(const std::string& question, bida::StreamWriter& out) {
  out.write("You asked:");
  std::istringstream words(question);
  for (std::string word; words >> word;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    if (!out.write(" " + word)) return;  // The message was recalled, say, so nobody will read the rest.
  }
}

void serve(const std::string& url, const std::string& state) {
  auto bot = bida::Client::open({.url = url, .state = state, .token = fetch_token, .start = bida::Start::oldest});

  bot->on_failure([&](const bida::Failure& failure) {
    std::cerr << "An answer was refused: " << failure.error.message << '\n';
    bot->discard(failure.id);
  });
  bot->on_message([&](const bida::Message& message) {
    const bool is_asked = message.chat.starts_with("user:") || std::ranges::count(message.mentions, bot->user()) > 0;
    if (message.mine || message.text.empty() || !is_asked) return;
    // After a crash this handler may get the message again; reply_id() makes it finish the reply that it had begun.
    const auto reply =
        bot->stream(message.chat, [&](bida::StreamWriter& out) { answer(message.text, out); },
                    {.placeholder = "Thinking…", .reply_to = message.seq, .id = bida::reply_id(message)});
    // An exception leaves the message for the next run, which is of use only if the fault was this device's.
    if (reply.error().code == "storage") throw bida::Exception(reply.error());
    if (!reply) std::cerr << "An answer was cut short: " << reply.error().message << '\n';
  });

  bot->run().value();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: BIDA_TOKEN=... example_streaming_bot URL STATE_FILE\n";
    return 2;
  }
  try {
    serve(argv[1], argv[2]);
  } catch (const bida::Exception& error) {
    std::cerr << "example_streaming_bot: " << error.what() << '\n';
    return 1;
  }
  return 0;
}
