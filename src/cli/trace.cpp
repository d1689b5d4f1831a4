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

std::string place_in_inbox(const Json& recipient) {
  if (const auto pos = recipient["pos"].integer()) return fmt::format("pos {}", *pos);
  if (recipient["away"].boolean()) return "away";
  return recipient["expired"].boolean() ? "expired" : "not located";
}

std::string progress_of(const Json& recipient) {
  const char* delivered = recipient["delivered"].boolean() ? "delivered" : "not delivered";
  if (recipient["left"].boolean()) return fmt::format("{}, has left the group since", delivered);
  return fmt::format("{}, {}", delivered, recipient["read"].boolean() ? "read" : "not read");
}

std::string recipient_table(std::span<const Json> recipients) {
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
  return table;
}

/// Words an answer page by page, since a message may have a million recipients.
class TraceReport {
 public:
  TraceReport(bool as_json, std::string only) : as_json_(as_json), only_(std::move(only)) {}

  static std::string json_opening(const Json& message) {
    ObjectWriter out;
    for (const char* name : {"chat", "seq", "at", "recalled", "deleted"}) {
      if (!message[name].is_null()) out.json(name, message[name].dump());
    }
    return printable("{" + out.take_fields()) + R"(,"recipients":[)";
  }

  [[nodiscard]] std::string opening(const Json& message) const {
    if (as_json_) return json_opening(message);
    std::string text = fmt::format("Stored as message {} of {} at {}.\n", message["seq"].integer().value_or(0),
                                   printable(message["chat"].string()), utc_time(message["at"].integer().value_or(0)));
    return message["recalled"].boolean() ? text + "It has been recalled since.\n" : text;
  }

  std::string page(std::span<const Json> recipients) {
    std::string text = as_json_ ? "" : recipient_table(recipients);
    for (const Json& recipient : recipients) {
      if (as_json_) text += (recipients_ > 0 ? "," : "") + printable(recipient.dump());
      ++recipients_;
      delivered_ += recipient["delivered"].boolean() ? 1 : 0;
      read_ += recipient["read"].boolean() ? 1 : 0;
    }
    return text;
  }

  [[nodiscard]] std::string closing(const Json& message) const {
    if (as_json_) return "]}\n";
    if (message["deleted"].boolean()) return "The chat has been deleted since, with one of its users.\n";
    if (recipients_ == 1) return "";
    if (recipients_ > 1)
      return fmt::format("{}: {} delivered, {} read.\n", counted(recipients_, "recipient"), delivered_, read_);
    if (!only_.empty()) return fmt::format("It did not go to {}.\n", printable(only_));
    return "It went to none of the chat's other members. --user looks for a former one.\n";
  }

 private:
  bool as_json_;
  std::string only_;
  std::size_t recipients_ = 0;
  std::size_t delivered_ = 0;
  std::size_t read_ = 0;
};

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
    TraceLink link(server_, timeout_);
    TraceReport report(json_, only_);
    Json answer;
    do {
      ObjectWriter request("trace");
      request.string("from", from_).string("id", id_).json("page", answer["next"].dump());
      if (!only_.empty()) request.string("user", only_);
      const bool is_first = answer.is_null();
      answer = link.ask(request.take());
      fmt::print("{}{}", is_first ? report.opening(answer) : "", report.page(answer["recipients"].items()));
    } while (answer["next"].is_string());
    fmt::print("{}", report.closing(answer));
    return Exit::ok;
  }

 private:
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
