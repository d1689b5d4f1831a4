#include "store/rocksdb/log_guard.hpp"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>

#include "store/journal/codec.hpp"
#include "store/rocksdb/log_scan.hpp"
#include "store/store.hpp"

namespace bida::store {
namespace {

using rocksdb::FileOptions;
using rocksdb::FileSystem;
using rocksdb::IOStatus;
using rocksdb::Slice;
using Io = const rocksdb::IOOptions&;
using Debug = rocksdb::IODebugContext*;

constexpr std::string_view mark_suffix = ".synced";
constexpr std::string_view remedy = ", so confirmed writes would be lost; put the file back, or restore a backup";

bool is_manifest(const std::filesystem::path& path) {
  return path.filename().string().starts_with("MANIFEST-") && !path.has_extension();
}

bool is_log(const std::string& path) {
  return path.ends_with(".log") || is_manifest(path);
}

std::string mark_path(const std::string& log_path) {
  return log_path + std::string(mark_suffix);
}

/// The count, then its complement as a check.
std::string mark_of(std::uint64_t synced_bytes) {
  return ordered(synced_bytes) + ordered(~synced_bytes);
}

class MarkedLog final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  MarkedLog(std::unique_ptr<FSWritableFile> log, std::unique_ptr<rocksdb::FSRandomRWFile> mark, bool syncs_mark,
            std::function<void()> discard)
      : FSWritableFileOwnerWrapper(std::move(log)),
        mark_(std::move(mark)),
        syncs_mark_(syncs_mark),
        discard_(std::move(discard)) {}

  // Nothing relies on a log that was never synced, and each attempt to open on a full disk would leave one more.
  ~MarkedLog() override {
    if (!ever_synced_) discard_();
  }

  IOStatus Sync(Io io, Debug debug) override { return move_mark(target()->Sync(io, debug)); }
  IOStatus Fsync(Io io, Debug debug) override { return move_mark(target()->Fsync(io, debug)); }

  IOStatus Close(Io io, Debug debug) override {
    const IOStatus marked = mark_->Sync(io, debug);
    const IOStatus closed = target()->Close(io, debug);
    return closed.ok() ? marked : closed;
  }

  /// A sync from another thread could put the mark in the middle of a record.
  [[nodiscard]] bool IsSyncThreadSafe() const override { return false; }

 private:
  IOStatus move_mark(IOStatus synced) {
    // A sync that succeeds after one that failed does not write what that one dropped.
    if (status_.ok()) status_ = std::move(synced);
    if (status_.ok()) status_ = mark_->Write(0, mark_of(GetFileSize({}, nullptr)), {}, nullptr);
    if (status_.ok() && syncs_mark_) status_ = mark_->Sync({}, nullptr);
    ever_synced_ = ever_synced_ || status_.ok();
    return status_;
  }

  std::unique_ptr<rocksdb::FSRandomRWFile> mark_;
  bool syncs_mark_;
  std::function<void()> discard_;
  bool ever_synced_ = false;
  IOStatus status_;
};

class SoundPart final : public rocksdb::FSSequentialFile {
 public:
  SoundPart(std::unique_ptr<FSSequentialFile> log, std::uint64_t bytes) : log_(std::move(log)), left_bytes_(bytes) {}

  IOStatus Read(std::size_t bytes, Io io, Slice* result, char* scratch, Debug debug) override {
    return log_->Read(take(bytes), io, result, scratch, debug);
  }

  IOStatus Skip(std::uint64_t bytes) override { return log_->Skip(take(bytes)); }

 private:
  std::uint64_t take(std::uint64_t bytes) {
    bytes = std::min(bytes, left_bytes_);
    left_bytes_ -= bytes;
    return bytes;
  }

  std::unique_ptr<FSSequentialFile> log_;
  std::uint64_t left_bytes_;
};

class LogGuard final : public rocksdb::FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;

  [[nodiscard]] const char* Name() const override { return "LogGuard"; }

  IOStatus NewSequentialFile(const std::string& path, const FileOptions& options,
                             std::unique_ptr<rocksdb::FSSequentialFile>* file, Debug debug) override {
    IOStatus status = target()->NewSequentialFile(path, options, file, debug);
    if (!status.ok() || !is_log(path)) return status;
    const std::optional<std::uint64_t> synced_bytes = read_mark(*target(), path);
    LogScan scan;
    if (status = scan_log(**file, scan); !status.ok()) return status;
    // A manifest may have several records waiting for one sync, but its mark never lags.
    const bool mark_may_lag = !synced_bytes || !is_manifest(path);
    if (scan.sound_bytes < synced_bytes.value_or(0) || (mark_may_lag && scan.record_follows)) {
      return IOStatus::Corruption(path + " is damaged or cut short after byte " + std::to_string(scan.sound_bytes) +
                                  std::string(remedy));
    }
    status = target()->NewSequentialFile(path, options, file, debug);
    if (status.ok()) *file = std::make_unique<SoundPart>(std::move(*file), scan.sound_bytes);
    return status;
  }

  IOStatus NewWritableFile(const std::string& path, const FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file, Debug debug) override {
    if (!is_log(path)) return target()->NewWritableFile(path, options, file, debug);
    std::unique_ptr<rocksdb::FSRandomRWFile> mark;
    std::unique_ptr<rocksdb::FSWritableFile> new_mark;
    const auto discard = [this, path] { DeleteFile(path, {}, nullptr).PermitUncheckedError(); };
    IOStatus status = remove_mark(path);
    if (status.ok()) status = target()->NewWritableFile(path, options, file, debug);
    if (status.ok()) status = target()->NewWritableFile(mark_path(path), {}, &new_mark, debug);
    if (status.ok()) status = new_mark->Close({}, debug);
    if (status.ok()) status = target()->NewRandomRWFile(mark_path(path), {}, &mark, debug);
    // The log's name must be durable before its mark says anything.
    if (status.ok()) status = sync_folder_of(path);
    if (status.ok()) {
      *file = std::make_unique<MarkedLog>(std::move(*file), std::move(mark), is_manifest(path), discard);
    } else {
      discard();
    }
    return status;
  }

  IOStatus DeleteFile(const std::string& path, Io io, Debug debug) override {
    const IOStatus unmarked = is_log(path) ? remove_mark(path) : IOStatus::OK();
    return unmarked.ok() ? target()->DeleteFile(path, io, debug) : unmarked;
  }

 private:
  /// Durably, or a power cut could leave a mark without its log.
  IOStatus remove_mark(const std::string& log_path) {
    if (target()->FileExists(log_path, {}, nullptr).IsNotFound()) return IOStatus::OK();
    const bool marked = !target()->FileExists(mark_path(log_path), {}, nullptr).IsNotFound();
    const IOStatus removed = marked ? target()->DeleteFile(mark_path(log_path), {}, nullptr) : IOStatus::OK();
    return removed.ok() ? sync_folder_of(log_path) : removed;
  }

  IOStatus sync_folder_of(const std::filesystem::path& path) {
    std::unique_ptr<rocksdb::FSDirectory> folder;
    const IOStatus opened = target()->NewDirectory(path.parent_path(), {}, &folder, nullptr);
    return opened.ok() ? folder->Fsync({}, nullptr) : opened;
  }
};

}  // namespace

std::shared_ptr<FileSystem> guard_logs(const std::shared_ptr<FileSystem>& files) {
  return std::make_shared<LogGuard>(files);
}

std::optional<std::uint64_t> read_mark(FileSystem& files, const std::string& log_path) {
  std::string mark;
  if (!ReadFileToString(&files, mark_path(log_path), &mark).ok() || mark.size() != mark_of(0).size()) return {};
  const std::uint64_t synced_bytes = Decoder(mark).ordered();
  return mark == mark_of(synced_bytes) ? std::optional(synced_bytes) : std::nullopt;
}

void write_mark(FileSystem& files, const std::string& log_path, std::uint64_t synced_bytes) {
  const IOStatus written = WriteStringToFile(&files, mark_of(synced_bytes), mark_path(log_path), true);
  if (!written.ok()) throw Failure(written.ToString());
}

bool is_unmarked(FileSystem& files, const std::string& log_path) {
  std::uint64_t bytes = 0;
  return !files.GetFileSize(mark_path(log_path), {}, &bytes, nullptr).ok() || bytes == 0;
}

void check_nothing_is_missing(FileSystem& files, const std::string& folder) {
  std::vector<std::string> names;
  // If the folder cannot be listed, RocksDB will make it or say why not.
  if (!files.GetChildren(folder, {}, &names, nullptr).ok()) return;
  const auto present = [&](std::string_view name) { return std::count(names.begin(), names.end(), name) > 0; };
  const auto path_of = [&](std::string_view name) { return (std::filesystem::path(folder) / name).string(); };
  const auto missing = [&](std::string_view name) {
    return Failure(path_of(name).append(" is missing").append(remedy));
  };

  for (const std::string_view name : names) {
    // Without CURRENT, RocksDB would start a new store here.
    if ((name.ends_with(".log") || name.ends_with(".sst")) && !present("CURRENT")) throw missing("CURRENT");
    if (!name.ends_with(mark_suffix)) continue;
    const std::string_view log = name.substr(0, name.size() - mark_suffix.size());
    if (!present(log) && read_mark(files, path_of(log)).value_or(0) > 0) throw missing(log);
  }
  std::string current;
  if (!present("CURRENT") || !ReadFileToString(&files, path_of("CURRENT"), &current).ok()) return;
  const std::string manifest = current.substr(0, current.size() - 1);
  if (!current.ends_with('\n') || !is_manifest(manifest) || !present(manifest)) {
    throw Failure(path_of("CURRENT") + " names no manifest that is there" + std::string(remedy));
  }
}

}  // namespace bida::store
