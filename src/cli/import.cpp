#include <fmt/format.h>

#include "cli/archive/importer.hpp"
#include "cli/archive/review.hpp"
#include "cli/archive/slack.hpp"
#include "cli/commands.hpp"
#include "cli/text.hpp"

namespace bida::cli {
namespace {

constexpr std::string_view import_epilogue = R"help(
It checks all of the input first, and imports nothing if it refuses a line. After
an interruption, the same command goes on without doubles. It needs an admin
token, except for --dry-run. The least that a file needs is lines like this one:

  {"type":"message","chat":"group:a","id":1,"from":"mei","at":1.7e9,"text":"Hi"}

Examples:
  bida import chat.jsonl --dry-run
  bida import chat.jsonl --token "$(bida token ops --admin)"
  bida import slack-export.zip --slack-ids name
)help";

class ImportCommand final : public Command {
 public:
  void describe(Flags& flags) override {
    const Setter set_zone = [this](const std::string& value) { times_.set_zone(value); };
    const Setter set_slack_ids = [this](const std::string& value) { slack_ids_ = archive::slack_ids_named(value); };
    flags.positional("FILE", path_, "A JSON Lines file, - for standard input, or a Slack export's zip file or folder")
        .required = true;
    flags.toggle("dry-run", dry_run_, "Check the input, and import nothing");
    flags.toggle("skip-refused", skip_refused_, "Import the rest even if some lines are refused");
    flags.custom("time-zone", "ZONE", set_zone, "The zone of times that name none: UTC, or one like Europe/Berlin");
    flags.text("files-dir", "DIR", files_dir_,
               "The folder of the messages' files (default: chat.files for chat.jsonl)");
    flags.custom("slack-ids", "KIND", set_slack_ids, "What a Slack user's id becomes: id, name or email")
        .shown_default = "id";
    flags.text("label", "TEXT", label_, "With a new label, also import what was imported before and undone since");
    flags.duration("timeout", timeout_, "The longest wait for the server");
    server_.describe_server(flags);
  }

  Exit run() override {
    const bool asks_server = !dry_run_ || !server_.token().empty();
    if (asks_server && !server_.claims().admin) {
      throw CommandError(Exit::unauthorized, "importing needs an admin token; 'bida token USER --admin' makes one");
    }
    const std::unique_ptr<archive::Source> source = archive::is_slack_export(path_)
                                                        ? archive::open_slack_export(path_, slack_ids_)
                                                        : archive::open_json_lines(path_);
    const archive::LocalFiles files(files_folder());

    Stop stop;
    archive::Progress progress;
    archive::Refusals refusals(progress, [&](archive::Place place) { return source->name_of(place); });
    archive::Remote remote(server_, timeout_, stop, progress);
    const protocol::Limits limits = asks_server ? archive::Link(remote).limits() : protocol::Limits();
    archive::Spool spool;
    archive::Intake intake(limits, times_, files, spool, refusals);
    archive::Review review;
    {
      const archive::Progress::Step step(
          progress, [&](double) { return "checking: " + counted(intake.messages(), "message") + " so far"; });
      source->read(intake, refusals, stop);
      intake.finish();
      review = archive::review(spool, intake.gaps(), refusals, stop);
    }
    if (refusals.count() > 0 && !skip_refused_) {
      throw CommandError(Exit::refused, fmt::format("nothing was imported, because of {}; correct the input, or leave "
                                                    "out what is refused with --skip-refused",
                                                    counted(refusals.count(), "refusal")));
    }
    report_review(review, intake, progress);

    const std::string content = fmt::format("{} in {}, and {}", counted(review.messages, "message"),
                                            counted(review.chats, "chat"), counted(intake.users(), "user"));
    if (dry_run_) {
      fmt::print("Would import {}.\n", content);
    } else {
      progress.note("importing " + content);
      archive::ImportJob job{
          remote, limits, files, spool, intake.gaps(), refusals, label_, skip_refused_, !intake.is_export()};
      send(job, review.messages, stop, progress);
    }
    if (refusals.count() == 0) return Exit::ok;
    throw CommandError(Exit::refused, "some input is left out, because of " + counted(refusals.count(), "refusal"));
  }

 private:
  [[nodiscard]] std::filesystem::path files_folder() const {
    if (!files_dir_.empty() || path_ == "-") return files_dir_;
    return archive::files_folder_of(path_);
  }

  static void report_review(const archive::Review& review, archive::Intake& intake, archive::Progress& progress) {
    if (review.exact_repeats > 0) {
      progress.note(fmt::format("leaving out {} of an earlier message", counted(review.exact_repeats, "exact repeat")));
    }
    if (review.groups_without_members > 0 && !intake.is_export()) {
      progress.note(fmt::format("the input lists no members for {}; {}",
                                counted(review.groups_without_members, "group"),
                                intake.gaps().has_unread_line()
                                    ? "no author becomes a member, since a line that could not be read may list them"
                                    : "a new group then gets all who wrote in it"));
    }
  }

  static void send(archive::ImportJob& job, std::uint64_t total, Stop& stop, archive::Progress& progress) {
    const auto began = std::chrono::steady_clock::now();
    try {
      const archive::Progress::Step step(progress, [&](double seconds) {
        const std::uint64_t done = job.imported + job.skipped;
        return fmt::format("importing: {} of {} ({}%), {:.0f} a second", done, counted(total, "message"),
                           total == 0 ? 100 : done * 100 / total, static_cast<double>(done) / seconds);
      });
      archive::send_spool(job, stop);
    } catch (const CommandError& error) {
      throw CommandError(error.status(), std::string(error.what()) + "; the same command goes on with the import");
    }
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
    std::string summary = fmt::format("Imported {} and {} in {:.1f} s.", counted(job.imported, "message"),
                                      counted(job.uploaded, "file"), took.count());
    if (job.skipped > 0) summary += fmt::format(" {} had been imported before.", counted(job.skipped, "message"));
    if (job.recalled > 0) summary += fmt::format(" Recalled {} of those.", job.recalled.load());
    if (job.groups_closed_to_authors > 0) {
      summary += fmt::format(" In {} that the server had already, no author was made a member; `member` lines do that.",
                             counted(job.groups_closed_to_authors, "group"));
    }
    if (job.unlinked > 0) {
      summary +=
          fmt::format(" In {}, `replyToId` named no earlier one, and was left out.", counted(job.unlinked, "message"));
    }
    fmt::print("{}\n", summary);
  }

  ClientFlags server_;
  std::string path_;
  std::string files_dir_;
  std::string label_;
  archive::TimeReader times_;
  archive::SlackIds slack_ids_ = archive::SlackIds::id;
  bool dry_run_ = false;
  bool skip_refused_ = false;
  std::chrono::milliseconds timeout_ = std::chrono::minutes(2);
};

}  // namespace

const CommandType import_command{make_command<ImportCommand>, "import",
                                 "Bring in users, groups and history from a file or from Slack", import_epilogue};

}  // namespace bida::cli
