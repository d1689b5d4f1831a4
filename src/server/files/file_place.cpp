#include "server/files/file_place.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "blobs/bucket.hpp"
#include "blobs/folder.hpp"
#include "chat/tables.hpp"
#include "server/log.hpp"

namespace bida::server {

namespace fs = std::filesystem;

namespace {

constexpr std::size_t file_rows_sampled = 1000;
constexpr std::size_t files_sampled = 8;
constexpr const char* waiver_key = "without-files";
constexpr std::chrono::seconds move_progress_period(5);
constexpr std::chrono::milliseconds hold_retry_pause(1);

bool has_bytes(const chat::StoredFile& file) {
  return file.is_finished() && file.size > 0;
}

/// A few finished files. If none of them is in a place, it is not this store's.
std::vector<blobs::Blob> sample_files(store::Store& store) {
  std::vector<blobs::Blob> sample;
  try {
    store.read_once([&](store::Source& source) {
      sample.clear();
      chat::for_each<chat::StoredFile>(source, {.limit = file_rows_sampled}, [&](const chat::StoredFile& file) {
        if (has_bytes(file)) sample.push_back(blob_of(file));
        return sample.size() < files_sampled;
      });
    });
  } catch (const store::Damaged&) {
    // Damage keeps no server from starting.
  }
  return sample;
}

// A node with another bucket would confirm files that the others cannot find, and would erase none of theirs.
void require_own_files(blobs::Bucket& bucket, store::Store& store) {
  const auto finds_them = [&] {
    const std::vector<blobs::Blob> sample = sample_files(store);
    return sample.empty() || std::ranges::any_of(sample, [&](const blobs::Blob& blob) { return bucket.has(blob); });
  };
  // Another node may have erased the whole sample meanwhile, so it is taken twice.
  if (finds_them() || !bucket.s3().list(waiver_key).keys.empty() || finds_them()) return;
  throw blobs::S3::Refused(
      fmt::format("this server's files are not at --s3-url; give it the one that it had, or put an "
                  "object named {} there to go on without them",
                  waiver_key));
}

bool has_sound_copy(blobs::Bucket& bucket, const chat::StoredFile& file) {
  try {
    return bucket.has(blob_of(file)) && blobs::read_through(bucket, nullptr, blob_of(file), [] {}) == file.hash;
  } catch (const blobs::Missing&) {
    return false;
  }
}

/// It also mends the bucket's copy. A damaged file is logged, and moves as far as it can be read.
void move_file(blobs::Folder& folder, blobs::Bucket& bucket, const chat::StoredFile& file) {
  if (has_sound_copy(bucket, file)) return;
  try {
    if (blobs::read_through(folder, &bucket, blob_of(file), [] {}) == file.hash) return;
    log_error("the file " + file.id + " does not match its checksum");
  } catch (const blobs::Missing& missing) {
    log_error(missing.what());
  }
}

// The folder stays whole until all of it is in the bucket, and a move that is cut short goes on at the next start.
void move_files(blobs::Folder& folder, blobs::Bucket& bucket, store::Store& store) {
  const fs::path moved = fs::path(folder.root()) += ".moved";
  fs::remove_all(moved);
  if (!exists(folder.root())) return;
  log_info("moving the data folder's files to --s3-url");
  std::uint64_t count = 0;
  auto progress_due = std::chrono::steady_clock::now() + move_progress_period;
  store.read_once([&](store::Source& source) {
    chat::for_each<chat::StoredFile>(source, {}, [&](const chat::StoredFile& file) {
      if (!has_bytes(file) || !exists(folder.path_of(file.id))) return true;
      move_file(folder, bucket, file);
      ++count;
      if (std::chrono::steady_clock::now() < progress_due) return true;
      log_info(fmt::format("files moved so far: {}", count));
      progress_due = std::chrono::steady_clock::now() + move_progress_period;
      return true;
    });
  });
  fs::rename(folder.root(), moved);
  files::File::open(moved.parent_path()).sync();
  fs::remove_all(moved);
  log_info(fmt::format("files moved: {}", count));
}

}  // namespace

std::unique_ptr<blobs::Blobs> open_file_place(const Settings& settings, store::Store& store) {
  auto folder = std::make_unique<blobs::Folder>(files_path_in(settings.data / "store"));
  if (!settings.s3) {
    if (exists(folder->root()) || sample_files(store).empty()) return folder;
    throw std::runtime_error(fmt::format(
        "this server's files are not in its data folder; give it the --s3-url that it had, or make the empty folder {} "
        "to go on without them",
        folder->root().string()));
  }
  auto bucket = std::make_unique<blobs::Bucket>(*settings.s3);
  try {
    bucket->check();
    if (settings.cluster || !exists(folder->root())) require_own_files(*bucket, store);
  } catch (const blobs::S3::Refused&) {
    throw;
  } catch (const std::runtime_error& failure) {
    log_error(std::string("files are unavailable for now: ") + failure.what());
  }
  if (!settings.cluster) move_files(*folder, *bucket, store);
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
