#include <fmt/format.h>

#include <algorithm>

#include "cli/client_flags.hpp"
#include "cli/commands.hpp"
#include "cli/text.hpp"
#include "protocol/json.hpp"
#include "protocol/names.hpp"

namespace bida::cli {
namespace {

using protocol::Json;
using protocol::ObjectWriter;

/// Asks one question at a time. The SDK will not do: it needs a state file, and chooses a query's id itself.
class TraceLink {
 public:
  TraceLink(const ClientFlags& flags, std::chrono::milliseconds timeout)
      : transport_(flags.transport()), timeout_(timeout) {
    transport_->connect();
    for (const auto deadline = Clock::now() + timeout_; !wait(deadline).opened;) {
      if (lost_) fail_with(*lost_);
    }
    transport_->send(ObjectWriter("hello").string("token", flags.token()).take());
  }

  /// Gives the `ok`, and throws for anything else.
  Json ask(std::string frame) {
    transport_->send(std::move(frame));
    for (const auto deadline = Clock::now() + timeout_; !lost_;) {
      for (const std::string& message : wait(deadline).messages) {
        const Json frames = Json::parse(message).value_or(Json());
        for (const Json& answer : frames.items()) {
          const std::string_view type = answer["type"].string();
          if (type == "ok") return answer;
          if (type != "error" && type != "bye") continue;
          fail_with({std::string(answer["code"].string()), std::string(answer["message"].string())});
        }
      }
    }
    fail_with(*lost_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  client::Traffic wait(Clock::time_point deadline) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (left.count() <= 0) throw CommandError(Exit::failure, "the server has not answered within --timeout");
    client::Traffic traffic = transport_->wait(left);
    lost_ = traffic.lost;
    return traffic;
  }

  std::unique_ptr<client::Transport> transport_;
  std::chrono::milliseconds timeout_;
  std::optional<Error> lost_;
};

/// The last page of an answer, and the recipients of all its pages.
struct Traced {
  Json message;
  std::vector<Json> recipients;
};

std::string traced_as_json(const Traced& traced) {
  ObjectWriter out;
  for (const char* name : {"chat", "seq", "at", "recalled", "deleted"}) {
    if (!traced.message[name].is_null()) out.json(name, traced.message[name].dump());
  }
  protocol::ArrayWriter recipients;
  for (const Json& recipient : traced.recipients) recipients.add(recipient.dump());
  return printable(out.json("recipients", recipients.take()).take()) + "\n";
}

std::string place_in_inbox(const Json& recipient) {
  if (const auto pos = recipient["pos"].integer()) return fmt::format("pos {}", *pos);
  return recipient["expired"].boolean() ? "expired" : "not located";
}

std::string progress_of(const Json& recipient) {
  const char* delivered = recipient["delivered"].boolean() ? "delivered" : "not delivered";
  if (recipient["left"].boolean()) return fmt::format("{}, has left the group since", delivered);
  return fmt::format("{}, {}", delivered, recipient["read"].boolean() ? "read" : "not read");
}

std::string recipient_table(const std::vector<Json>& recipients) {
  std::size_t name_width = 0;
  std::size_t place_width = 0;
  for (const Json& recipient : recipients) {
    name_width = std::max(name_width, printable(recipient["user"].string()).size());
    place_width = std::max(place_width, place_in_inbox(recipient).size());
  }
  std::string table;
  for (const Json& recipient : recipients) {
    table += fmt::format("  {:{}}  {:{}}  {}\n", printable(recipient["user"].string()), name_width,
                         place_in_inbox(recipient), place_width, progress_of(recipient));
  }
  if (recipients.size() == 1) return table;
  const auto count = [&](std::string_view flag) {
    return std::count_if(recipients.begin(), recipients.end(), [&](const Json& one) { return one[flag].boolean(); });
  };
  return table + fmt::format("{}: {} delivered, {} read.\n", counted(recipients.size(), "recipient"),
                             count("delivered"), count("read"));
}

class TraceCommand final : public Command {
 public:
  void describe(Flags& flags) override {
    const auto set_id = [](std::string& target) {
      return [&target](const std::string& value) {
        const bool utf8 = Json::parse(ObjectWriter().string("id", value).take()).has_value();
        if (!utf8 || !protocol::is_valid_id(value)) {
          throw std::invalid_argument("expected " + std::string(protocol::id_rule));
        }
        target = value;
      };
    };
    flags.positional("USER", set_id(from_), "Who sent it").required = true;
    flags.positional("ID", set_id(id_), "The id that it was sent with").required = true;
    flags.custom("user", "USER", set_id(only_), "Only this recipient, who may have left the group since");
    flags.toggle("json", json_, "Print one JSON object");
    flags.duration("timeout", timeout_, "The longest wait for the server");
    server_.describe_server(flags);
  }

  Exit run() override {
    if (!server_.claims().admin) {
      throw CommandError(Exit::unauthorized, "tracing needs an admin token; 'bida token USER --admin' makes one");
    }
    const Traced traced = fetch();
    fmt::print("{}", json_ ? traced_as_json(traced) : in_words(traced));
    return Exit::ok;
  }

 private:
  [[nodiscard]] Traced fetch() const {
    TraceLink link(server_, timeout_);
    Traced traced;
    do {
      ObjectWriter request("trace");
      request.string("from", from_).string("id", id_).json("page", traced.message["next"].dump());
      if (!only_.empty()) request.string("user", only_);
      traced.message = link.ask(request.take());
      const std::span<const Json> page = traced.message["recipients"].items();
      traced.recipients.insert(traced.recipients.end(), page.begin(), page.end());
    } while (traced.message["next"].is_string());
    return traced;
  }

  [[nodiscard]] std::string in_words(const Traced& traced) const {
    const Json& message = traced.message;
    std::string text = fmt::format("Stored as message {} of {} at {}.\n", message["seq"].integer().value_or(0),
                                   printable(message["chat"].string()), utc_time(message["at"].integer().value_or(0)));
    if (message["deleted"].boolean()) return text + "The chat has been deleted since, with one of its users.\n";
    if (message["recalled"].boolean()) text += "It has been recalled since.\n";
    if (!traced.recipients.empty()) return text + recipient_table(traced.recipients);
    if (!only_.empty()) return text + fmt::format("It did not go to {}.\n", printable(only_));
    return text + "It went to none of the chat's other members. --user looks for a former one.\n";
  }

  ClientFlags server_;
  std::string from_;
  std::string id_;
  std::string only_;
  bool json_ = false;
  std::chrono::milliseconds timeout_ = std::chrono::seconds(10);
};

}  // namespace

const CommandType trace_command{
    make_command<TraceCommand>, "trace", "Say where a message is",
    "It shows when the message was stored, and for each recipient its place in their inbox, whether a device\n"
    "has saved it, and whether it was read. It needs an admin token.\n\n"
    "Example:\n  bida trace alice k7 --token \"$(bida token ops --admin)\"\n"};

}  // namespace bida::cli
