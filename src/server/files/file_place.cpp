#include "server/files/file_place.hpp"

#include <fmt/format.h>

#include <thread>

#include "blobs/bucket.hpp"
#include "blobs/folder.hpp"
#include "chat/files/requests.hpp"
#include "chat/tables.hpp"
#include "server/log.hpp"

namespace bida::server {

namespace fs = std::filesystem;

namespace {

constexpr std::size_t file_rows_sampled = 1000;
constexpr std::chrono::seconds move_progress_period(5);
constexpr std::chrono::milliseconds hold_retry_pause(1);

bool has_stored_bytes(store::Store& store) {
  bool found = false;
  try {
    store.read_once([&](store::Source& source) {
      chat::for_each<chat::StoredFile>(source, {.limit = file_rows_sampled}, [&](const chat::StoredFile& file) {
        found = file.stored > 0 && file.is_finished();
        return !found;
      });
    });
  } catch (const store::Damaged&) {
    // Damage keeps no server from starting.
  }
  return found;
}

// The folder stays whole until all of it is in the bucket, so a move that is cut short starts again.
void move_files(blobs::Folder& folder, blobs::Bucket& bucket) {
  const fs::path moved = fs::path(folder.root()) += ".moved";
  fs::remove_all(moved);
  if (!exists(folder.root())) return;
  log_info("moving the data folder's files to --s3-url");
  std::uint64_t count = 0;
  auto progress_due = std::chrono::steady_clock::now() + move_progress_period;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder.root())) {
    const std::string id = entry.path().filename();
    if (!protocol::is_file_id(id)) continue;
    blobs::read_through(folder, &bucket, id, entry.file_size(), [] {});
    ++count;
    if (std::chrono::steady_clock::now() < progress_due) continue;
    log_info(fmt::format("files moved so far: {}", count));
    progress_due = std::chrono::steady_clock::now() + move_progress_period;
  }
  fs::rename(folder.root(), moved);
  files::File::open(moved.parent_path()).sync();
  fs::remove_all(moved);
  log_info(fmt::format("files moved: {}", count));
}

}  // namespace

std::unique_ptr<blobs::Blobs> open_file_place(const Settings& settings, store::Store& store) {
  auto folder = std::make_unique<blobs::Folder>(files_path_in(settings.data / "store"));
  if (!settings.s3) {
    if (exists(folder->root()) || !has_stored_bytes(store)) return folder;
    throw std::runtime_error(fmt::format(
        "this server's files are not in its data folder; give it the --s3-url that it had, or make the empty folder {} "
        "to go on without them",
        folder->root().string()));
  }
  auto bucket = std::make_unique<blobs::Bucket>(*settings.s3);
  try {
    bucket->check();
  } catch (const blobs::S3::Refused&) {
    throw;
  } catch (const std::runtime_error& failure) {
    log_error(std::string("files are unavailable for now: ") + failure.what());
  }
  if (!settings.cluster) move_files(*folder, *bucket);
  return bucket;
}

files::File hold_for_backup(const fs::path& data) {
  files::File hold = files::File::open(data / "store");
  // The server has the lock only for the moment in which it asks.
  while (!hold.try_lock(files::File::Lock::shared)) std::this_thread::sleep_for(hold_retry_pause);
  return hold;
}

bool is_held_for_backup(const fs::path& data) {
  return !files::File::open(data / "store").try_lock(files::File::Lock::exclusive);
}

}  // namespace bida::server
