// Backups of a single server's data folder.

#include "backup/folder.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <thread>

#include "backup/backup.hpp"
#include "backup/destination.hpp"
#include "blobs/folder.hpp"
#include "chat/tables.hpp"
#include "server/data_folder.hpp"
#include "server/files/file_place.hpp"
#include "store/local/rocksdb/file_lender.hpp"

namespace bida::backup {
namespace {

/// A server holds its folder for a moment before it listens, and after.
constexpr std::chrono::milliseconds server_retry_pause(100);
constexpr int server_attempts = 300;
constexpr std::chrono::milliseconds purge_poll_period(10);

/// What was erased before the backup began must not be in it, though the server may not have purged its files yet.
/// False if some is left. If that is for damage, reading the copy through says more about it.
bool purge_copy(const fs::path& store_path, const std::stop_token& stop) {
  std::atomic<bool> failed = false;
  const auto note_outcome = [&failed](const std::optional<std::string>& trouble) {
    if (trouble) failed = true;
  };
  const auto disk = store::make_rocks_disk({.path = store_path, .compacts = false, .on_compaction = note_outcome});
  try {
    store::JournalStore copy(*disk, {});
    while (copy.purge_erased()) {
      fail_if_stopped(stop);
      std::this_thread::sleep_for(purge_poll_period);
    }
  } catch (const store::Failure&) {
    return false;
  }
  return !failed;
}

void check_for_holes(store::Source& source, const Contents& found) {
  const Contents claimed = claimed_contents(source);
  // A `user.delete` that is not complete has dropped some of a chat's messages.
  bool is_deleting = false;
  chat::for_each<chat::User>(source, {}, [&](const chat::User& user) {
    is_deleting = user.deleting;
    return !is_deleting;
  });
  if (found.events != claimed.events || (found.messages != claimed.messages && !is_deleting)) {
    throw store::Failure("an inbox or a chat has a hole");
  }
}

/// Opens a store as a server would, and reads every record. RocksDB checks each block's checksum on the way. The
/// store is a copy of the one in `original`. `visit_file` sees its finished files.
Contents read_through(const fs::path& store_path, const fs::path& original, const FileVisitor& visit_file,
                      const std::stop_token& stop) {
  try {
    const auto disk = store::make_rocks_disk({store_path});
    store::Export records(*disk);
    std::uint64_t events_in_ranges = 0;
    const auto count_ranges = [&](const store::Changes& part, const store::Export::Counts& /*so_far*/) {
      fail_if_stopped(stop);
      part.for_each([&](const store::Change& row) {
        if (row.table != &chat::InboxRange::table) return;
        chat::InboxRange range;
        store::decode_fields(range, row.value);
        events_in_ranges += range.count;
      });
    };
    Contents found = contents_of(records.run(chat::schema(), count_ranges));
    found.events += events_in_ranges;
    check_for_holes(records.source(), found);
    for_each_finished_file(records.source(), visit_file);
    return found;
  } catch (const store::Damaged& damage) {
    throw std::runtime_error(
        fmt::format("{} is damaged, or its copy does not read back ({}); see \"Damaged data\" in docs/operations.md",
                    (original / damage.file()).string(), damage.what()));
  } catch (const store::Failure& failure) {
    throw std::runtime_error(std::string("the copied store does not read back: ") + failure.what());
  }
}

/// What root restores must be of use to the account that the server runs as.
void give_to_owner_of(const fs::path& data, const fs::path& path) {
  struct stat folder {};
  if (::geteuid() != 0 || ::stat(data.c_str(), &folder) != 0) return;
  if (is_directory(symlink_status(path))) {
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) give_to_owner_of(data, entry);
  }
  if (::lchown(path.c_str(), folder.st_uid, folder.st_gid) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot change the owner of " + path.string());
  }
}

void stage_store(const fs::path& source, const Manifest& manifest, const fs::path& staged,
                 const std::stop_token& stop) {
  // A restore that was killed leaves one.
  fs::remove_all(staged);
  make_folders(staged);
  for (const Manifest::Entry& file : manifest.files) {
    const fs::path name = file.name;
    if (name.has_parent_path()) copy_start(File::open(source / name), staged / name.filename(), file.bytes, stop);
  }
  blobs::Folder user_files(server::files_path_in(staged));
  read_user_files(source, manifest, &user_files, stop);
  const blobs::Folder former_files(server::files_path_in(staged.parent_path() / "store"));
  // The former store is there to be deleted, and may have the only copy of what the backup has left out.
  const auto keep_former = [&](const ListedFile& file) {
    const std::string& id = file.blob.id;
    if (exists(user_files.path_of(id)) || !exists(former_files.path_of(id))) return;
    make_folders(user_files.path_of(id).parent_path());
    create_hard_link(former_files.path_of(id), user_files.path_of(id));
    File::open(user_files.path_of(id).parent_path()).sync();
  };
  if (read_through(staged, source / store_copy_name, keep_former, stop) != manifest.contents) {
    throw std::runtime_error("the backup is damaged: it does not hold what its backup.json says");
  }
  File::open(staged).sync();
}

RestoredFolder::Secret restore_secret(const fs::path& source, const Manifest& manifest, const fs::path& data) {
  using enum RestoredFolder::Secret;
  const bool present = exists(data / secret_name);
  if (!manifest.has(secret_name)) return present ? kept : absent;
  const std::string secret = server::DataFolder::read_secret(source);
  if (present) return server::DataFolder::read_secret(data) == secret ? restored : differs;
  write_file(data / secret_name, secret);
  give_to_owner_of(data, data / secret_name);
  return restored;
}

fs::path unused_name_beside(const fs::path& store_path) {
  const std::string stem = fmt::format("{}.replaced-{:%Y%m%d-%H%M%S}", store_path.string(), fmt::gmtime(std::time({})));
  std::string name = stem;
  for (int number = 2; fs::exists(name); ++number) name = fmt::format("{}-{}", stem, number);
  return name;
}

/// At no moment is there no store, which a server would take for a new folder. Gives the old store's new place.
fs::path swap_in(const fs::path& staged, const fs::path& store_path) {
  if (fs::is_empty(store_path)) {
    fs::rename(staged, store_path);
    return {};
  }
  // The old store must never have the staged one's name, under which the next restore would remove it.
  fs::path aside = unused_name_beside(store_path);
  fs::rename(staged, aside);
  if (::renameat2(AT_FDCWD, aside.c_str(), AT_FDCWD, store_path.c_str(), RENAME_EXCHANGE) == 0) return aside;
  const int cause = errno;
  fs::rename(aside, staged);
  throw std::system_error(cause, std::generic_category(), "cannot replace " + store_path.string());
}

}  // namespace

Contents contents_of(const store::Export::Counts& rows) {
  return {rows.at(&chat::User::table), rows.at(&chat::Chat::table), rows.at(&chat::Message::table),
          rows.at(&chat::Event::table)};
}

Contents claimed_contents(store::Source& source) {
  Contents claimed;
  chat::for_each<chat::User>(source, {}, [&](const chat::User& user) {
    ++claimed.users;
    claimed.events += user.head.pos - user.floor.pos;
    return true;
  });
  chat::for_each<chat::Chat>(source, {}, [&](const chat::Chat& chat) {
    ++claimed.chats;
    claimed.messages += chat.last_seq - chat.floor;
    return true;
  });
  return claimed;
}

Snapshot take_snapshot(const fs::path& data, const std::stop_token& stop) {
  raise_open_file_limit();
  Snapshot snapshot;
  if (exists(data / "lock")) snapshot.lock.emplace(File::open(data / "lock"));
  const auto open_files = [&](const std::vector<store::LiveFile>& files) {
    for (const store::LiveFile& file : files) snapshot.files.emplace_back(file, File::open(data / "store" / file.name));
  };
  for (int attempt = 0; attempt < server_attempts; ++attempt) {
    if (!snapshot.lock || snapshot.lock->try_lock(File::Lock::shared)) {
      for (const fs::directory_entry& entry : fs::directory_iterator(data / "store")) {
        if (entry.is_regular_file()) open_files({{entry.path().filename(), entry.file_size()}});
      }
      return snapshot;
    }
    snapshot.of_running_server = store::borrow_files(data, open_files, stop);
    if (snapshot.of_running_server) return snapshot;
    fail_if_stopped(stop);
    std::this_thread::sleep_for(server_retry_pause);
  }
  throw std::runtime_error("the data folder " + data.string() +
                           " is in use, but no server answers for it; if that runs in a container, run this there");
}

Manifest back_up_folder(const fs::path& data, const fs::path& destination, bool with_secret, const FilePlace& place,
                        const std::stop_token& stop) {
  if (!exists(data / "store" / "CURRENT")) {
    throw std::runtime_error("there is no server's data in " + data.string() + "; name its folder with --data");
  }
  if (is_within(destination, data / "store")) {
    throw std::runtime_error("a backup inside the store would be replaced along with it; choose another folder");
  }
  Destination target(destination);
  const fs::path copy = target.path() / store_copy_name;
  make_folders(copy);
  const File hold = server::hold_for_backup(data);
  {
    const Snapshot snapshot = take_snapshot(data, stop);
    for (const auto& [listed, file] : snapshot.files) copy_start(file, copy / listed.name, listed.bytes, stop);
    if (snapshot.of_running_server) store::complete_copy(copy);
  }
  const bool purged = purge_copy(copy, stop);
  FileCollector collector(target.path());
  const auto collect = [&](const ListedFile& file) {
    if (!place.left_out) collector.add(file);
  };
  const Contents contents = read_through(copy, data / "store", collect, stop);
  if (!purged) throw std::runtime_error("erased content cannot be purged from the copy; see that its disk has room");
  if (with_secret && exists(data / secret_name)) {
    write_file(target.path() / secret_name, server::DataFolder::read_secret(data));
  }
  const Manifest::UserFiles user_files = collector.copy_all(
      place, [&] { return place.open_for_folder(data); }, stop);
  return target.finish({.kind = Manifest::Kind::folder, .contents = contents, .user_files = user_files}, stop);
}

RestoredFolder restore_folder(const fs::path& source, const Manifest& manifest, const fs::path& data, bool replace,
                              const std::stop_token& stop) {
  if (is_within(data, source))
    throw std::runtime_error("restoring into the backup would change it; choose another --data");
  const fs::path topmost_made = make_folders(data);
  Rollback remove_data([&] { remove_folders(data, topmost_made); });
  const fs::path staged = data / "store.restoring";
  std::vector<fs::path> additions{staged};
  for (const char* name : {"store", "secret", "lock"}) {
    if (!exists(symlink_status(data / name))) additions.push_back(data / name);
  }
  const server::DataFolder folder(data);
  Rollback remove_additions([&] {
    std::error_code ignored;
    for (const fs::path& path : additions) fs::remove_all(path, ignored);
  });
  if (!replace && !fs::is_empty(folder.store_path())) {
    throw std::runtime_error(data.string() +
                             " holds a server's data; choose another --data, or pass --replace to set that aside");
  }

  stage_store(source, manifest, staged, stop);
  give_to_owner_of(data, staged);
  give_to_owner_of(data, data / "lock");
  fail_if_stopped(stop);
  RestoredFolder restored{restore_secret(source, manifest, data), swap_in(staged, folder.store_path())};
  remove_additions.keep();
  remove_data.keep();
  File::open(data).sync();
  return restored;
}

}  // namespace bida::backup
