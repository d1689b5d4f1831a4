#include "backup/backup.hpp"

#include <fmt/format.h>

#include "cli/backup_shared.hpp"
#include "cli/commands.hpp"
#include "cli/server_flags.hpp"
#include "cli/text.hpp"

namespace bida::cli {
namespace {

class BackupCommand final : public Command {
 public:
  void describe(Flags& flags) override {
    flags.positional("DEST", destination_, "A new or empty folder for the backup").required = true;
    flags.text("data", "DIR", data_, "The server's data folder");
    flags.text("secret", "SECRET", secret_, "The server's, if it is given one; the data folder's is then left out");
    flags.text("postgres", "URL", postgres_url_,
               "Back up the cluster on this database instead. Prefer BIDA_POSTGRES for a password");
    flags.toggle("without-secret", without_secret_, "Leave out the data folder's secret, which signs tokens");
    files_.describe(flags, "Leave out users' files, for a bucket that is backed up in another way");
  }

  Exit run() override {
    if (destination_.empty()) throw_usage("DEST is empty; see 'bida backup --help'");
    if (data_.empty()) throw_usage("--data is empty; see 'bida backup --help'");
    std::uint64_t damaged_files = 0;
    backup::FilePlace place = files_.place();
    place.on_damaged = [](const std::string& flaw) { report("left out: " + flaw); };
    run_file_work([&](const std::stop_token& stop) {
      const backup::Manifest manifest =
          postgres_url_.empty()
              ? backup::back_up_folder(data_, destination_, !without_secret_ && secret_.empty(), place, stop)
              : backup::back_up_database(postgres_url_, destination_, place, stop);
      damaged_files = manifest.user_files.damaged;
      fmt::print("Backed up {} to {}, and verified:\n{}", postgres_url_.empty() ? printable(data_) : "the database",
                 printable(destination_), describe_backup(manifest));
    });
    if (damaged_files == 0) return Exit::ok;
    throw CommandError(Exit::damaged,
                       fmt::format(R"(the backup holds all but {}; see "Damaged data" in docs/operations.md)",
                                   counted(damaged_files, "damaged file")));
  }

 private:
  std::string destination_;
  std::string data_{ServerFlags::default_data};
  std::string secret_;
  std::string postgres_url_;
  FilePlaceFlags files_;
  bool without_secret_ = false;
};

}  // namespace

const CommandType backup_command{
    make_command<BackupCommand>, "backup", "Copy a server's or a cluster's data, also while it runs",
    "The backup holds everything that was confirmed when the command began. It is read through before it\n"
    "counts as made. For a single server, run this on its machine, as root or as the data folder's owner.\n\n"
    "Example:\n  bida backup /srv/backups/monday --data /var/lib/bida\n"};

}  // namespace bida::cli
