#include <fmt/format.h>

#include "backup/backup.hpp"
#include "cli/backup_shared.hpp"
#include "cli/commands.hpp"
#include "cli/server_flags.hpp"
#include "cli/text.hpp"

namespace bida::cli {
namespace {

constexpr std::string_view reload_note = "Devices that have seen more than this will be told to reload.\n";

std::string secret_note(backup::RestoredFolder::Secret secret, const std::filesystem::path& source,
                        const std::filesystem::path& data) {
  using enum backup::RestoredFolder::Secret;
  if (secret == restored) return "";
  if (secret == kept) return "The folder keeps the secret that it had.\n";
  if (secret == absent) return "Tokens stay valid only if BIDA_SECRET is what the server had.\n";
  return fmt::format(
      "The folder keeps the secret that it had, which is NOT the backup's: tokens signed with that one are refused.\n"
      "Unless you have changed the secret since, copy {} over {} before you start the server.\n",
      printable((source / backup::secret_name).string()), printable((data / backup::secret_name).string()));
}

class RestoreCommand final : public Command {
 public:
  void describe(Flags& flags) override {
    flags.positional("SOURCE", source_, "A folder that 'bida backup' has made").required = true;
    flags.text("data", "DIR", data_, "The data folder to restore into");
    flags.text("postgres", "URL", postgres_url_,
               "Restore a cluster's backup into this empty database. Prefer BIDA_POSTGRES for a password");
    flags.toggle("replace", replace_, "If the data folder has a store, rename that and take its place");
    flags.toggle("verify-only", verify_only_, "Check the backup's checksums, say what it holds, and restore nothing");
    files_.describe(flags, "Put none of a cluster's files into a bucket, for one that has them already");
  }

  Exit run() override {
    if (source_.empty()) throw_usage("SOURCE is empty; see 'bida restore --help'");
    if (data_.empty()) throw_usage("--data is empty; see 'bida restore --help'");
    if (replace_ && !postgres_url_.empty()) {
      throw_usage(
          "--replace is for a data folder, but --postgres or its setting names a database; "
          "restore a cluster into a new one");
    }
    run_file_work([this](const std::stop_token& stop) {
      const backup::Manifest manifest = backup::verify(source_, stop);
      if (verify_only_) {
        fmt::print("The backup in {} is intact:\n{}", printable(source_), describe_backup(manifest));
      } else if (postgres_url_.empty()) {
        into_folder(manifest, stop);
      } else {
        into_database(manifest, stop);
      }
    });
    return Exit::ok;
  }

 private:
  void into_folder(const backup::Manifest& manifest, const std::stop_token& stop) const {
    if (manifest.kind != backup::Manifest::Kind::folder) {
      throw_usage("this is a cluster's backup; name an empty database with --postgres");
    }
    const backup::RestoredFolder restored = backup::restore_folder(source_, manifest, data_, replace_, stop);
    fmt::print("Restored into {}:\n{}{}{}", printable(data_), describe_backup(manifest), reload_note,
               secret_note(restored.secret, source_, data_));
    if (restored.set_aside.empty()) return;
    fmt::print("The former store is in {}; delete it once you are sure.\n", printable(restored.set_aside.string()));
  }

  void into_database(const backup::Manifest& manifest, const std::stop_token& stop) const {
    if (manifest.kind != backup::Manifest::Kind::postgres) {
      throw_usage(
          "this is a single server's backup, but --postgres or its setting names a database; "
          "without that, restore it with --data, and then 'bida migrate' if it is for a cluster");
    }
    backup::restore_database(source_, manifest, postgres_url_, files_.place(), stop);
    fmt::print("Restored into the database:\n{}{}", describe_backup(manifest), reload_note);
  }

  std::string source_;
  std::string data_{ServerFlags::default_data};
  std::string postgres_url_;
  FilePlaceFlags files_;
  bool replace_ = false;
  bool verify_only_ = false;
};

}  // namespace

const CommandType restore_command{
    make_command<RestoreCommand>, "restore", "Put a backup into a data folder or a database",
    "It verifies the backup first, and then restores all of it or nothing. No server may be running on the\n"
    "folder or the database, and no data is overwritten.\n\n"
    "Example:\n  bida restore /srv/backups/monday --data /var/lib/bida --replace\n"};

}  // namespace bida::cli
