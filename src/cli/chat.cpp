#include <fmt/core.h>
#include <unistd.h>

#include "cli/chat/slash.hpp"
#include "cli/client_flags.hpp"
#include "cli/commands.hpp"
#include "cli/handler_thread.hpp"
#include "cli/posix.hpp"
#include "cli/text.hpp"

namespace bida::cli {
namespace {

constexpr std::string_view chat_epilogue = R"help(
A line is sent to the open chat, and /help lists the commands. It works offline:
what you send waits in the outbox, and goes when the server is back. With piped
input it runs the lines as a script, and ends once the server has answered them.

Examples:
  bida chat user:bob --token "$(bida token alice)"
  printf '/open bob\n/view 100\n' | bida chat
)help";

constexpr std::size_t greeting_chats = 10;
// A person who leaves does not wait longer for the outbox, which the next run sends.
constexpr std::chrono::seconds leaving_wait{2};

std::unique_ptr<Console> make_console(const Stop& stop) {
  const bool terminal = ::isatty(STDIN_FILENO) != 0 && ::isatty(STDOUT_FILENO) != 0;
  return terminal && environment_value("TERM") != "dumb" ? make_terminal_console(stop) : make_piped_console(stop);
}

class ChatCommand : public Command {
 public:
  void describe(Flags& flags) override {
    flags.positional("CHAT", first_chat_, "The chat to open: user:ID, group:ID, or just an id");
    client_flags_.describe(flags);
    flags.duration("timeout", timeout_,
                   "How long to wait for the server at the end (default: 2s in a terminal, else for ever)");
  }

  Exit run() override {
    Stop stop(STDOUT_FILENO);
    const std::unique_ptr<Console> console = make_console(stop);
    Client client = client_flags_.open("chat");
    Session session(client, *console, stop, client_flags_.claims().admin);
    register_handlers(session);
    HandlerThread handlers(client, stop);
    const bool all_read = converse(session, stop);

    const bool stored = static_cast<bool>(client.flush({.timeout = final_wait(*console), .stop = stop.token()}));
    if (stored && !console->interactive()) session.catch_up();
    handlers.finish();
    session.refresh();
    if (const std::size_t waiting = client.outbox().waiting; waiting > 0) {
      report(counted(waiting, "request") + " left in the outbox, for the next run to send");
      return Exit::unfinished;
    }
    if (!all_read && !console->interactive()) {
      report("stopped before the end of the input");
      return Exit::unfinished;
    }
    return !console->interactive() && (session.any_refused() || console->dropped_input()) ? Exit::refused : Exit::ok;
  }

 private:
  /// A handler that does `work` under the console's mutex, and then shows what has changed.
  template <typename Work>
  auto shown(Session& session, Work work) {
    return [this, &session, work = std::move(work)](const auto& notice) mutable {
      const std::scoped_lock lock(console_mutex_);
      work(notice);
      session.refresh();
    };
  }

  void register_handlers(Session& session) {
    Client& client = session.client();
    const auto warn = [&session](std::string_view line) { session.console().warn(line); };
    client.on_connection(shown(session, client_flags_.outage_reporter(warn)));
    client.on_change(shown(session, [](const Changes&) {}));
    client.on_reset(shown(session, [&session](const std::string& reason) { session.on_reset(reason); }));
    client.on_typing(shown(session, [&session](const Typing& typing) { session.on_typing(typing); }));
    client.on_presence(shown(session, [&session](const Presence& presence) { session.on_presence(presence); }));
    client.on_event([this, &session](const Event& event) {
      const std::scoped_lock lock(console_mutex_);
      session.on_event(event);
    });
  }

  void greet(Session& session) const {
    Console& console = session.console();
    const std::size_t failed = session.client().outbox().failed;
    console.print(Tone::note, fmt::format("* you are {}; /help lists the commands",
                                          session.names().with_id(session.client().user())));
    if (failed > 0) console.print(Tone::note, "* " + counted(failed, "request") + " failed earlier: see /outbox");
    if (first_chat_.empty()) session.transcript().show_chats(greeting_chats);
  }

  /// Returns whether it came to the end of the input, or to /quit.
  bool converse(Session& session, const Stop& stop) {
    std::unique_lock lock(console_mutex_);
    session.client().start().value();
    session.catch_up();
    if (session.client().connection().phase == Connection::Phase::stopped) return false;
    if (session.console().interactive()) greet(session);
    if (!first_chat_.empty()) session.open(resolve_chat(session, first_chat_));

    const Console::Hooks hooks{
        .on_edit =
            [&session](std::string_view line) {
              const bool writing = !line.empty() && !line.starts_with('/');
              if (!session.open_chat().empty()) session.client().typing(session.open_chat(), writing);
            },
        .completions = [&session](std::string_view before,
                                  std::string_view word) { return completions(session, before, word); }};
    while (!stop.requested()) {
      session.refresh();
      const std::optional<std::string> line = session.console().read_line(lock, hooks);
      if (!line) return !stop.requested();
      if (!handle_line(session, *line)) return true;
    }
    return false;
  }

  [[nodiscard]] std::chrono::milliseconds final_wait(const Console& console) const {
    if (timeout_.count() != 0) return timeout_;
    return console.interactive() ? leaving_wait : Wait{}.timeout;
  }

  ClientFlags client_flags_;
  std::string first_chat_;
  std::chrono::milliseconds timeout_{0};
  std::mutex console_mutex_;
};

}  // namespace

const CommandType chat_command{make_command<ChatCommand>, "chat", "Chat in the terminal", chat_epilogue};

}  // namespace bida::cli
