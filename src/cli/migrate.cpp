#include <fmt/format.h>

#include <cstdio>

#include "backup/folder.hpp"
#include "blobs/folder.hpp"
#include "chat/tables.hpp"
#include "cli/backup_shared.hpp"
#include "cli/commands.hpp"
#include "cli/server_flags.hpp"
#include "cli/text.hpp"
#include "server/data_folder.hpp"
#include "server/files/file_place.hpp"
#include "store/local/export.hpp"
#include "store/local/rocksdb/rocks_disk.hpp"
#include "store/postgres/importer.hpp"

namespace bida::cli {
namespace {

using Counts = store::Export::Counts;

constexpr std::chrono::seconds migrate_progress_period(1);

std::string describe_progress(const Counts& rows, const backup::Contents& all) {
  const backup::Contents done = backup::contents_of(rows);
  return fmt::format("{} of {} users, {} of {} events, {} of {} chats, {} of {} messages, {} request ids, {} bodies",
                     done.users, all.users, done.events, all.events, done.chats, all.chats, done.messages, all.messages,
                     rows.at(&chat::StoredResult::table), rows.at(&chat::Body::table));
}

class MigrateCommand final : public Command {
 public:
  void describe(Flags& flags) override {
    flags.text("data", "DIR", data_, "The stopped server's data folder");
    flags.text("postgres", "URL", postgres_url_, "The cluster's database");
    files_.describe(flags, "Copy none of the folder's files to the cluster's bucket");
  }

  Exit run() override {
    if (postgres_url_.empty()) throw_usage("--postgres is required; see 'bida migrate --help'");
    if (!exists(std::filesystem::path(data_) / "store" / "CURRENT")) {
      throw std::runtime_error("there is no server's data in " + data_ + "; name its folder with --data");
    }
    const server::DataFolder folder(data_);
    const auto disk = store::make_rocks_disk({folder.store_path()});
    store::Export source(*disk);
    const backup::Contents all = backup::claimed_contents(source.source());
    // The database is asked first, and again afterwards: its transaction must not sit idle while files are copied.
    static_cast<void>(store::postgres::Importer(postgres_url_, chat::schema()));
    copy_files(source.source(), server::files_path_in(folder.store_path()));
    store::postgres::Importer target(postgres_url_, chat::schema());

    std::chrono::steady_clock::time_point progress_due;
    const Counts copied = source.run(chat::schema(), [&](const store::Changes& part, const Counts& done) {
      target.add(part);
      const auto now = std::chrono::steady_clock::now();
      if (now < progress_due) return;
      report("copied " + describe_progress(done, all));
      progress_due = now + migrate_progress_period;
    });
    target.commit(source.source().hash_key(), source.source().next_number());
    print_next_steps(copied);
    return Exit::ok;
  }

 private:
  /// A server that has no such folder has its files in a bucket already, which the cluster takes over.
  void copy_files(store::Source& source, const std::filesystem::path& path) const {
    const backup::FilePlace place = files_.place();
    if (place.left_out || !exists(path)) return;
    blobs::Folder from(path);
    std::unique_ptr<blobs::Blobs> bucket;
    std::uint64_t count = 0;
    std::chrono::steady_clock::time_point progress_due;
    backup::for_each_finished_file(source, [&](const backup::ListedFile& file) {
      if (!bucket) bucket = place.open_bucket("this server has files, which a cluster keeps in S3");
      backup::carry_file(file, from, bucket.get(), {});
      ++count;
      if (std::chrono::steady_clock::now() < progress_due) return;
      report("copied " + counted(count, "file"));
      progress_due = std::chrono::steady_clock::now() + migrate_progress_period;
    });
    if (count > 0) fmt::print("Copied {} to the bucket. Give the nodes the same --s3-url.\n", counted(count, "file"));
  }

  void print_next_steps(const Counts& copied) const {
    const std::filesystem::path secret = std::filesystem::path(data_) / "secret";
    const std::string text = fmt::format(
        "Moved {}, {}, {} and {} into PostgreSQL.\n"
        "Start the nodes with `bida serve --postgres URL --nats URL`, and not the single server again.\n"
        "Tokens stay valid if BIDA_SECRET is {}.\n",
        counted(copied.at(&chat::User::table), "user"), counted(copied.at(&chat::Chat::table), "chat"),
        counted(copied.at(&chat::Message::table), "message"),
        counted(copied.at(&chat::StoredResult::table), "request id"),
        exists(secret) ? "the text in " + printable(secret.string()) : "what the single server had");
    std::fputs(text.c_str(), stdout);
  }

  std::string data_{ServerFlags::default_data};
  std::string postgres_url_;
  FilePlaceFlags files_;
};

}  // namespace

const CommandType migrate_command{
    make_command<MigrateCommand>, "migrate", "Move a stopped server's data into PostgreSQL",
    "The database must have no data of Bida's and no running nodes. It gets everything or nothing, and the\n"
    "data folder keeps what it has. Devices' cursors and request ids stay valid on the cluster.\n\n"
    "Example:\n  bida migrate --data /var/lib/bida --postgres postgresql://bida@db/bida\n"};

}  // namespace bida::cli
