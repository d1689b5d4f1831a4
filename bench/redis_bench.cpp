// The chat workload on Redis Streams, through the same generator and checks as `bida bench chat`.
//
// Each user has a stream for an inbox and two connections, since a blocked one can send nothing. One pipelines XADDs.
// The other takes all that has come with a blocking XREADGROUP, and sends its XACK in one packet with the next read.

#include <charconv>
#include <cstdio>
#include <optional>
#include <span>
#include <utility>

#include "bench/load.hpp"
#include "protocol/json.hpp"

namespace bida::bench {
namespace {

using Words = std::vector<std::string_view>;

void append_command(std::string& out, std::span<const std::string_view> words) {
  protocol::append_integer(out += '*', words.size());
  for (const std::string_view word : words) {
    protocol::append_integer(out += "\r\n$", word.size());
    out.append("\r\n").append(word);
  }
  out += "\r\n";
}

/// Collects the bulk strings of the reply at the front of `bytes`, and gives its size if it is all there.
std::optional<std::size_t> read_reply(std::string_view bytes, Words& strings) {
  strings.clear();
  std::size_t at = 0;
  for (std::size_t values = 1; values > 0; --values) {
    const std::size_t end = bytes.find('\n', at);
    if (end == std::string_view::npos) return std::nullopt;
    const char kind = bytes[at];
    if (kind == '-') throw std::runtime_error("Redis said " + std::string(bytes.substr(at, end - at)));
    std::size_t count = 0;
    std::from_chars(&bytes[at + 1], &bytes[end], count);
    at = end + 1;
    if (kind == '*') values += count;
    if (kind != '$') continue;
    if (at + count + 2 > bytes.size()) return std::nullopt;
    strings.push_back(bytes.substr(at, count));
    at += count + 2;
  }
  return at;
}

class RedisLink final : private Link {
 public:
  RedisLink(Loop& loop, const Endpoint& endpoint, std::function<void(const Words&)> on_reply)
      : Link(loop, endpoint), on_reply_(std::move(on_reply)) {}

  void command(std::span<const std::string_view> words) {
    append_command(commands_, words);
    want_output();
  }
  void command(std::initializer_list<std::string_view> words) { command(std::span(words.begin(), words.end())); }

 private:
  std::size_t handle_input(std::string_view bytes) override {
    std::size_t used = 0;
    while (const auto size = read_reply(bytes.substr(used), strings_)) {
      on_reply_(strings_);
      used += *size;
    }
    return used;
  }

  void fill_output(std::string& out) override {
    out += commands_;
    commands_.clear();
  }

  std::function<void(const Words&)> on_reply_;
  std::string commands_;
  Words strings_;
};

class RedisWire final : public Wire {
 public:
  RedisWire(Loop& loop, const Endpoint& endpoint, const std::string& prefix, std::size_t user, Observer& observer)
      : inbox_(prefix + std::to_string(user)),
        other_inbox_(prefix + std::to_string(user ^ 1U)),
        user_(user),
        observer_(observer),
        writer_(loop, endpoint, [this](const Words&) { observer_.on_confirmed(user_); }),
        reader_(loop, endpoint, [this](const Words& strings) { handle_read(strings); }) {
    reader_.command({"XGROUP", "CREATE", inbox_, "g", "$", "MKSTREAM"});
  }

  void send(std::string_view text) override { writer_.command({"XADD", other_inbox_, "*", "text", text}); }

 private:
  /// `strings` is the stream's name, then each entry's id, field name and text; or nothing, for XGROUP and XACK.
  void handle_read(const Words& strings) {
    if (!std::exchange(ready_, true)) {
      observer_.on_ready(user_);
    } else if (strings.empty()) {
      return;
    } else {
      Words ack{"XACK", inbox_, "g"};
      for (std::size_t entry = 1; entry + 2 < strings.size(); entry += 3) {
        ack.push_back(strings[entry]);
        observer_.on_received(user_, strings[entry + 2]);
      }
      reader_.command(ack);
    }
    reader_.command({"XREADGROUP", "GROUP", "g", "c", "COUNT", "1024", "BLOCK", "0", "STREAMS", inbox_, ">"});
  }

  std::string inbox_;
  std::string other_inbox_;
  std::size_t user_;
  Observer& observer_;
  RedisLink writer_;
  RedisLink reader_;
  bool ready_ = false;
};

Report run_redis(std::span<char*> arguments) {
  if (arguments.size() != 4) throw std::runtime_error("usage: redis_bench PORT SERVER_PID SECONDS RATE");
  const Endpoint endpoint{"127.0.0.1", arguments[0]};
  const Plan plan{.rate = std::stoull(arguments[3]),
                  .duration = std::chrono::seconds(std::stoll(arguments[2])),
                  .server_pid = std::stoll(arguments[1]),
                  .own_copies = false};
  const std::string prefix = std::to_string(plan.rate) + ":";
  Loop loop;
  const auto make_wire = [&](Loop& /*loop*/, std::size_t user, Observer& observer) {
    return std::make_unique<RedisWire>(loop, endpoint, prefix, user, observer);
  };
  return Load(loop, plan, make_wire).run();
}

}  // namespace
}  // namespace bida::bench

int main(int argc, char** argv) {
  try {
    std::fputs(bida::bench::run_redis({argv + 1, argv + argc}).json().c_str(), stdout);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "redis_bench: %s\n", error.what());
    return 1;
  }
}
