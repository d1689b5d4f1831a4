#include <fmt/format.h>

#include "cli/archive/export_job.hpp"
#include "cli/commands.hpp"
#include "cli/text.hpp"

namespace bida::cli {
namespace {

constexpr std::string_view export_epilogue = R"help(
It writes the JSON Lines that 'bida import' reads, and puts the messages' files
into a folder beside them: chat.files for chat.jsonl. Only you can read either,
and they appear only once they are whole. It needs an admin token.

Examples:
  bida export chat.jsonl --token "$(bida token ops --admin)"
  bida export mei.jsonl --user mei
)help";

class ExportCommand final : public Command {
 public:
  void describe(Flags& flags) override {
    const Setter set_path = [this](const std::string& value) {
      if (value == "-") throw std::invalid_argument("expected a path, since the messages' files go beside it");
      path_ = value;
    };
    const Setter set_user = [this](const std::string& value) {
      if (!protocol::is_utf8(value) || !protocol::is_valid_id(value)) {
        throw std::invalid_argument("expected " + std::string(protocol::id_rule));
      }
      user_ = value;
    };
    flags.positional("FILE", set_path, "The file to write, which must not exist").required = true;
    flags.custom("user", "USER", set_user, "Only what this user has written or can see");
    flags.duration("timeout", timeout_, "The longest wait for the server");
    server_.describe_server(flags);
  }

  Exit run() override {
    if (!server_.claims().admin) {
      throw CommandError(Exit::unauthorized, "exporting needs an admin token; 'bida token USER --admin' makes one");
    }
    const Stop stop;
    archive::ExportFile out(path_);
    archive::Progress progress;
    archive::Remote remote(server_, timeout_, stop, progress);
    archive::ExportJob job(remote, progress, out);
    const archive::ExportJob::Counts& counts = job.counts();
    const auto content = [&] {
      return fmt::format("{} in {}, {} and {}", counted(counts.messages, "message"), counted(counts.chats, "chat"),
                         counted(counts.users, "user"), counted(counts.files, "file"));
    };
    try {
      const archive::Progress::Step step(progress, [&](double) { return "exporting: " + content(); });
      if (user_.empty()) {
        archive::export_all(job);
      } else {
        archive::export_user(job, user_);
      }
      out.write_line(protocol::ObjectWriter("end").take());
      out.publish();
    } catch (const CommandError& error) {
      throw CommandError(error.status(), std::string(error.what()) + "; nothing was exported");
    }
    fmt::print("Exported {} to {}.\n", content(), printable(path_));
    return counts.damaged_files == 0 ? Exit::ok : Exit::damaged;
  }

 private:
  ClientFlags server_;
  std::string path_;
  std::string user_;
  std::chrono::milliseconds timeout_ = std::chrono::minutes(2);
};

}  // namespace

const CommandType export_command{make_command<ExportCommand>, "export",
                                 "Write all users, groups and history, or one user's, to a file", export_epilogue};

}  // namespace bida::cli
