#include <cerrno>
#include <cstdio>

#include "cli/chat/wording.hpp"
#include "cli/client_flags.hpp"
#include "cli/commands.hpp"
#include "cli/search_pages.hpp"
#include "cli/text.hpp"
#include "client/core/search.hpp"
#include "files/file.hpp"

namespace bida::cli {
namespace {

constexpr std::string_view search_epilogue = R"(
It prints the messages that hold all the words of TEXT, in their text or their
files' names, newest first. The last word matches as a prefix, and double quotes
make a phrase. The status is 0 if it has found a message, 7 if there is none,
and 5 if it has found none but may have missed some, or has timed out.

Examples:
  bida search 'lunch tomor'
  bida search '"release notes"' --chat group:team --from alice
  bida search invoice --limit 500 --json | jq -r .text
)";

/// The usual end of `bida search | head`.
struct ReaderHasGone {};

class SearchCommand final : public Command {
 public:
  void describe(Flags& flags) override {
    const Setter set_text = [this](const std::string& value) {
      if (value.empty()) throw std::invalid_argument("expected some text to search for");
      query_.text = value;
    };
    const Setter set_chat = [this](const std::string& value) { query_.chat = require_chat_name(value); };
    flags.positional("TEXT", set_text, "What to search for").required = true;
    client_flags_.describe_server(flags);
    flags.custom("chat", "CHAT", set_chat, "Only this chat: user:ID or group:ID");
    flags.text("from", "USER", query_.from, "Only this user's messages");
    flags.integer("limit", limit_, 1, protocol::max_integer, "The most messages to print");
    flags.toggle("json", json_, "Print each message as a line of JSON");
    flags.duration("index-wait", index_wait_, "The longest wait for an index that is behind", {});
    flags.duration("timeout", timeout_, "The longest wait for each answer of the server");
  }

  Exit run() override {
    query_.limit = limit_;
    user_ = client_flags_.claims().user;
    source_ = client_flags_.http_source();
    try {
      const SearchSummary summary = follow_search(
          query_, index_wait_, [this](const SearchQuery& query) { return ask(query); },
          [this](const std::vector<Message>& results) { print(results); });
      for (const std::string& warning : summary.warnings) report(warning);
      if (summary.found > 0) return Exit::ok;
      return summary.warnings.empty() ? Exit::no_match : Exit::unfinished;
    } catch (const ReaderHasGone&) {
      return Exit::ok;
    }
  }

 private:
  // It asks over HTTP, which needs no state file, so that any number of searches can run at once.
  [[nodiscard]] SearchPage ask(const SearchQuery& query) const {
    const std::string body = protocol::ObjectWriter().fields(client::search_fields(query)).take();
    if (!protocol::Json::parse(body)) throw_usage("TEXT, --chat and --from must be UTF-8");
    const Result<client::HttpAnswer> answer =
        client::Downloader(source_, {.timeout = timeout_}).ask({.method = "POST", .path = "/v1/search"}, body);
    if (answer.error().code == "timeout") {
      throw CommandError(Exit::unfinished, "the server has not answered within --timeout");
    }
    if (!answer) fail_with(answer.error());
    const protocol::Json page = protocol::Json::parse(answer->body).value_or(protocol::Json());
    if (!page["results"].is_array()) throw std::runtime_error("the answer is not a Bida server's; check --url");
    return client::read_search_page(page, user_);
  }

  void print(const std::vector<Message>& results) const {
    std::string lines;
    for (const Message& message : results) {
      std::vector<std::string> rows = json_ ? std::vector{message.json} : nameless_message_rows(message);
      if (!json_) rows.front().insert(0, chat_mark(message.chat));
      for (const std::string& row : rows) lines += printable(row) + "\n";
    }
    if (std::fputs(lines.c_str(), stdout) != EOF && std::fflush(stdout) != EOF) return;
    if (errno == EPIPE) throw ReaderHasGone{};
    files::throw_errno("cannot write to standard output");
  }

  ClientFlags client_flags_;
  SearchQuery query_;
  std::uint64_t limit_ = query_.limit;
  bool json_ = false;
  std::chrono::milliseconds index_wait_ = usual_index_wait;
  std::chrono::milliseconds timeout_ = std::chrono::seconds(10);
  std::string user_;
  client::Downloader::Source source_;
};

}  // namespace

const CommandType search_command{make_command<SearchCommand>, "search", "Find messages by their words",
                                 search_epilogue};

}  // namespace bida::cli
