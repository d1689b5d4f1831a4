#include "store/local/rocksdb/manifest_guard.hpp"

#include <algorithm>
#include <atomic>
#include <functional>

#include "protocol/names.hpp"
#include "store/local/rocksdb/files.hpp"
#include "store/local/rocksdb/manifest_scan.hpp"
#include "store/store.hpp"

namespace bida::store {
namespace {

using rocksdb::FileOptions;
using rocksdb::FileSystem;
using rocksdb::IOStatus;
using rocksdb::Slice;
using Io = const rocksdb::IOOptions&;
using Debug = rocksdb::IODebugContext*;

std::string mark_path(const std::string& manifest_path) {
  return manifest_path + std::string(mark_suffix);
}

class MarkedManifest final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  /// `failed` is set once a write or a sync has failed.
  MarkedManifest(std::unique_ptr<FSWritableFile> manifest, std::unique_ptr<rocksdb::FSRandomRWFile> mark,
                 std::atomic<bool>& failed, std::function<void()> discard)
      : FSWritableFileOwnerWrapper(std::move(manifest)),
        mark_(std::move(mark)),
        failed_(failed),
        discard_(std::move(discard)) {}

  // Nothing relies on one that was never synced, and each attempt to open on a full disk would leave one more.
  ~MarkedManifest() override {
    if (!ever_synced_) discard_();
  }

  using FSWritableFileOwnerWrapper::Append;
  IOStatus Append(const Slice& data, Io io, Debug debug) override { return note(target()->Append(data, io, debug)); }
  IOStatus Sync(Io io, Debug debug) override { return move_mark(target()->Sync(io, debug)); }
  IOStatus Fsync(Io io, Debug debug) override { return move_mark(target()->Fsync(io, debug)); }

 private:
  /// The first failure stays: a sync that succeeds after one that failed does not write what that one dropped.
  IOStatus note(IOStatus status) {
    if (status_.ok()) status_ = std::move(status);
    if (!status_.ok()) failed_ = true;
    return status_;
  }

  IOStatus move_mark(IOStatus synced) {
    if (note(std::move(synced)).ok()) note(mark_->Write(0, mark_of(GetFileSize({}, nullptr)), {}, nullptr));
    if (status_.ok()) note(mark_->Sync({}, nullptr));
    ever_synced_ = ever_synced_ || status_.ok();
    return status_;
  }

  std::unique_ptr<rocksdb::FSRandomRWFile> mark_;
  std::atomic<bool>& failed_;
  std::function<void()> discard_;
  bool ever_synced_ = false;
  IOStatus status_;
};

class SoundPart final : public rocksdb::FSSequentialFile {
 public:
  SoundPart(std::unique_ptr<FSSequentialFile> file, std::uint64_t bytes) : file_(std::move(file)), left_bytes_(bytes) {}

  IOStatus Read(std::size_t bytes, Io io, Slice* result, char* scratch, Debug debug) override {
    return file_->Read(take(bytes), io, result, scratch, debug);
  }

  IOStatus Skip(std::uint64_t bytes) override { return file_->Skip(take(bytes)); }

 private:
  std::uint64_t take(std::uint64_t bytes) {
    bytes = std::min(bytes, left_bytes_);
    left_bytes_ -= bytes;
    return bytes;
  }

  std::unique_ptr<FSSequentialFile> file_;
  std::uint64_t left_bytes_;
};

/// RocksDB insists on a write-ahead log, though nothing is written through it. Files of one would only pile up.
class NoLog final : public rocksdb::FSWritableFile {
 public:
  using FSWritableFile::Append;
  IOStatus Append(const Slice&, Io, Debug) override { return IOStatus::OK(); }
  IOStatus Flush(Io, Debug) override { return IOStatus::OK(); }
  IOStatus Sync(Io, Debug) override { return IOStatus::OK(); }
  IOStatus Close(Io, Debug) override { return IOStatus::OK(); }
};

class ManifestGuard final : public rocksdb::FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;

  [[nodiscard]] const char* Name() const override { return "ManifestGuard"; }

  IOStatus NewSequentialFile(const std::string& path, const FileOptions& options,
                             std::unique_ptr<rocksdb::FSSequentialFile>* file, Debug debug) override {
    IOStatus status = target()->NewSequentialFile(path, options, file, debug);
    if (!status.ok() || !is_manifest(path)) return status;
    std::uint64_t sound_bytes = 0;
    if (status = scan_manifest(**file, sound_bytes); !status.ok()) return status;
    if (sound_bytes < read_mark(*target(), mark_path(path)).value_or(0)) {
      return IOStatus::Corruption(path + " is damaged or cut short after byte " + std::to_string(sound_bytes) +
                                  std::string(damage_remedy));
    }
    status = target()->NewSequentialFile(path, options, file, debug);
    if (status.ok()) *file = std::make_unique<SoundPart>(std::move(*file), sound_bytes);
    return status;
  }

  IOStatus NewWritableFile(const std::string& path, const FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file, Debug debug) override {
    if (is_manifest(path)) return new_manifest(path, options, file);
    if (!path.ends_with(".log")) return target()->NewWritableFile(path, options, file, debug);
    *file = std::make_unique<NoLog>();
    return IOStatus::OK();
  }

  IOStatus DeleteFile(const std::string& path, Io io, Debug debug) override {
    // RocksDB 7.8 deletes the tables that it has failed to add, even if the manifest may have them after all. Left to
    // go on after such a failure, it can even delete the manifest that CURRENT names (facebook/rocksdb#12865).
    const bool holds_data = is_manifest(path) || path.ends_with(table_suffix);
    if (manifest_failed_ && holds_data) return IOStatus::Busy(path + " may still be needed");
    return is_manifest(path) ? delete_manifest(path) : target()->DeleteFile(path, io, debug);
  }

 private:
  IOStatus delete_manifest(const std::string& path) {
    const IOStatus unmarked = remove_mark(path);
    return unmarked.ok() ? target()->DeleteFile(path, {}, nullptr) : unmarked;
  }

  IOStatus new_manifest(const std::string& path, const FileOptions& options,
                        std::unique_ptr<rocksdb::FSWritableFile>* file) {
    if (manifest_failed_) return IOStatus::IOError("a write to the manifest has failed");
    std::unique_ptr<rocksdb::FSRandomRWFile> mark;
    std::unique_ptr<rocksdb::FSWritableFile> new_mark;
    const auto discard = [this, path] { delete_manifest(path).PermitUncheckedError(); };
    IOStatus status = remove_mark(path);
    if (status.ok()) status = target()->NewWritableFile(path, options, file, nullptr);
    if (status.ok()) status = target()->NewWritableFile(mark_path(path), {}, &new_mark, nullptr);
    if (status.ok()) status = new_mark->Close({}, nullptr);
    if (status.ok()) status = target()->NewRandomRWFile(mark_path(path), {}, &mark, nullptr);
    // The manifest's name must be durable before its mark says anything.
    if (status.ok()) status = sync_folder_of(path);
    if (status.ok()) {
      *file = std::make_unique<MarkedManifest>(std::move(*file), std::move(mark), manifest_failed_, discard);
    } else {
      discard();
    }
    return status;
  }

  /// Durably, or a power cut could leave a mark without its manifest.
  IOStatus remove_mark(const std::string& path) {
    if (target()->FileExists(path, {}, nullptr).IsNotFound()) return IOStatus::OK();
    const bool marked = !target()->FileExists(mark_path(path), {}, nullptr).IsNotFound();
    const IOStatus removed = marked ? target()->DeleteFile(mark_path(path), {}, nullptr) : IOStatus::OK();
    return removed.ok() ? sync_folder_of(path) : removed;
  }

  IOStatus sync_folder_of(const std::filesystem::path& path) { return sync_folder(*target(), path.parent_path()); }

  std::atomic<bool> manifest_failed_ = false;
};

}  // namespace

bool is_manifest(const std::filesystem::path& path) {
  return path.filename().string().starts_with("MANIFEST-") && !path.has_extension();
}

std::shared_ptr<FileSystem> guard_manifests(const std::shared_ptr<FileSystem>& files) {
  return std::make_shared<ManifestGuard>(files);
}

void check_nothing_is_missing(FileSystem& files, const std::string& folder) {
  std::vector<std::string> names;
  // If the folder cannot be listed, RocksDB will make it or say why not.
  if (!files.GetChildren(folder, {}, &names, nullptr).ok()) return;
  const auto present = [&](std::string_view name) { return std::count(names.begin(), names.end(), name) > 0; };
  const std::string path = folder + "/CURRENT";
  if (!present("CURRENT")) {
    // Without it, RocksDB would start a new store here.
    if (std::none_of(names.begin(), names.end(), [](std::string_view name) { return name.ends_with(table_suffix); }))
      return;
    throw Failure(path + " is missing" + std::string(damage_remedy));
  }
  std::string current;
  if (!ReadFileToString(&files, path, &current).ok()) return;
  const std::string manifest = current.substr(0, current.size() - 1);
  const bool named = current.ends_with('\n') && is_manifest(manifest) && !protocol::has_control_character(manifest);
  if (named && present(manifest)) return;
  throw Failure(path + (named ? " names " + manifest + ", which is missing" : " names no manifest") +
                std::string(damage_remedy));
}

}  // namespace bida::store
