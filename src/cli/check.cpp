#include <fmt/format.h>

#include <map>

#include <boost/algorithm/string/replace.hpp>
#include "backup/copying.hpp"
#include "backup/folder.hpp"
#include "backup/survey.hpp"
#include "blobs/folder.hpp"
#include "chat/access.hpp"
#include "cli/backup_shared.hpp"
#include "cli/commands.hpp"
#include "cli/server_flags.hpp"
#include "cli/text.hpp"
#include "server/files/file_place.hpp"
#include "store/local/journal_store.hpp"
#include "store/local/rocksdb/rocks_disk.hpp"

namespace bida::cli {
namespace {

/// Opening a store writes to its folder. So the check opens a stand-in, in a temporary folder: links to the snapshot's
/// tables, which nothing writes to, and copies of the other files.
void fill_stand_in(const std::filesystem::path& stand_in, const backup::Snapshot& snapshot,
                   const std::stop_token& stop) {
  for (const auto& [listed, file] : snapshot.files) {
    if (listed.name.ends_with(".sst")) {
      std::filesystem::create_symlink(fmt::format("/proc/self/fd/{}", file.descriptor()), stand_in / listed.name);
    } else {
      backup::copy_start(file, stand_in / listed.name, listed.bytes, stop);
    }
  }
  if (snapshot.of_running_server) store::complete_copy(stand_in);
}

std::string owner_of(const backup::Loss& loss) {
  if (loss.owner == backup::Loss::Owner::server) return "server";
  if (loss.owner == backup::Loss::Owner::user) return "user " + loss.name;
  if (chat::is_group(loss.name)) return "chat " + loss.name;
  const std::string first(chat::other_user(loss.name, ""));
  return fmt::format("chat of {} and {}", first, chat::other_user(loss.name, first));
}

/// Why the store on that disk does not open, if it does not.
std::optional<std::string> refusal_of(store::Disk& disk) {
  try {
    const store::JournalStore opened(disk, {});
    return std::nullopt;
  } catch (const store::Failure& failure) {
    return failure.what();
  }
}

void print_losses(store::Disk& disk, const std::stop_token& stop) {
  std::size_t count = 0;
  const auto print = [&](const backup::Loss& loss) {
    if (++count == 1) fmt::print("\nWhat cannot be read:\n");
    fmt::print("  {}: {}\n", printable(owner_of(loss)), printable(loss.what));
  };
  backup::survey_damage(disk, print, [&] { backup::fail_if_stopped(stop); });
  fmt::print("\n{}\n", count == 0 ? "All users, chats and messages can still be read."
                                  : "Requests that need any of that fail with the error `damaged`, and a device that "
                                    "reaches such an inbox event\nreloads its chats. Everything else can be read.");
}

/// Reads the users' files that are in the data folder, and names those that are damaged. False if any is.
bool check_user_files(store::Disk& disk, const std::filesystem::path& path, const std::stop_token& stop) {
  if (!exists(path)) return true;
  blobs::Folder folder(path);
  store::JournalStore rows(disk, {});
  bool sound = true;
  backup::for_each_finished_file(rows, [&](const backup::ListedFile& file) {
    try {
      backup::carry_file(file, folder, nullptr, stop);
    } catch (const std::runtime_error& flaw) {
      backup::fail_if_stopped(stop);
      fmt::print("Damaged: {}\n  {}\n", printable(folder.path_of(file.id).string()), printable(flaw.what()));
      sound = false;
    }
  });
  if (!sound) {
    fmt::print(
        "\nThose are users' files, and only their downloads fail. Put back a copy of each from a backup's files/,\n"
        "or recall the messages that hold them.\n");
  }
  return sound;
}

class CheckCommand final : public Command {
 public:
  void describe(Flags& flags) override {
    flags.text("data", "DIR", data_, "The server's data folder");
    flags.text("postgres", "URL", postgres_url_, "Refused: PostgreSQL's own tools check a cluster's data");
  }

  Exit run() override {
    // A cluster's settings must not lead to a clean report on a folder that is no longer in use.
    if (!postgres_url_.empty()) {
      throw std::runtime_error(
          "a cluster's data is in PostgreSQL, and this checks only a single server's folder; "
          "use PostgreSQL's pg_amcheck, as \"Damaged data\" in docs/operations.md says");
    }
    if (data_.empty()) throw_usage("--data is empty; see 'bida check --help'");
    bool sound = false;
    run_file_work([&](const std::stop_token& stop) { sound = check_folder(stop); });
    return sound ? Exit::ok : Exit::damaged;
  }

 private:
  [[nodiscard]] std::filesystem::path store_path() const { return std::filesystem::path(data_) / "store"; }

  [[nodiscard]] bool check_folder(const std::stop_token& stop) const {
    if (!exists(store_path()) || std::filesystem::is_empty(store_path())) {
      throw std::runtime_error("there is no server's data in " + data_ + "; name its folder with --data");
    }
    const files::File hold = server::hold_for_backup(data_);
    backup::Snapshot snapshot = backup::take_snapshot(data_, stop);
    const files::TemporaryFolder stand_in(std::filesystem::temp_directory_path() / "bida-check");
    fill_stand_in(stand_in.path(), snapshot, stop);
    snapshot.lock.reset();

    const std::optional<std::string> refusal =
        refusal_of(*store::make_rocks_disk({.path = stand_in.path(), .compacts = false}));
    // A server refuses a table that is missing or cut short, but the rest can be surveyed all the same.
    const auto disk = store::make_rocks_disk({.path = stand_in.path(), .compacts = false, .needs_whole_tables = false});
    const bool opens = !refusal_of(*disk);
    std::size_t tables = 0;
    std::map<std::string, std::string> flaws;
    disk->check_tables([&](const std::optional<store::Damaged>& damage) {
      backup::fail_if_stopped(stop);
      ++tables;
      if (damage) flaws.emplace(damage->file(), damage->what());
    });
    if (flaws.empty() && !refusal) {
      if (!check_user_files(*disk, server::files_path_in(store_path()), stop)) return false;
      fmt::print("No damage in {}: the journal and {} are sound.\n", printable(data_), counted(tables, "table"));
      return true;
    }

    const auto about_original = [&](const std::string& message) {
      return printable(boost::replace_all_copy(message, stand_in.path().string(), store_path().string()));
    };
    for (const auto& [name, flaw] : flaws) {
      fmt::print("Damaged: {}\n  {}\n", printable((store_path() / name).string()), about_original(flaw));
    }
    if (refusal) fmt::print("A server cannot start on this data: {}\n", about_original(*refusal));
    if (opens) print_losses(*disk, stop);
    fmt::print(
        "\nTo repair it, stop the server and put back an intact copy of each damaged file, or restore a backup.\n"
        "\"Damaged data\" in docs/operations.md has the steps.\n");
    return false;
  }

  std::string data_{ServerFlags::default_data};
  std::string postgres_url_;
};

}  // namespace

const CommandType check_command{
    make_command<CheckCommand>, "check", "Find damage in a single server's data, also while it runs",
    "It reads every file, and says which users, chats and messages any damage affects. It repairs nothing.\n"
    "The exit status is 0 if all is sound, 6 if there is damage, and 1 if it could not check. Run it on the\n"
    "server's machine, as root or as the data folder's owner.\n\n"
    "Example:\n  bida check --data /var/lib/bida\n"};

}  // namespace bida::cli
