#include "store/local/rocksdb/table_guard.hpp"

#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "store/local/rocksdb/files.hpp"

namespace bida::store {
namespace {

constexpr std::chrono::minutes unreadable_retry_pause(1);

class GuardedReads final : public rocksdb::FSRandomAccessFileOwnerWrapper {
 public:
  GuardedReads(std::unique_ptr<FSRandomAccessFile> file, std::string path)
      : FSRandomAccessFileOwnerWrapper(std::move(file)), path_(std::move(path)) {}

  rocksdb::IOStatus Read(std::uint64_t offset, std::size_t bytes, const rocksdb::IOOptions& io, rocksdb::Slice* result,
                         char* scratch, rocksdb::IODebugContext* debug) const override {
    const Part part{offset, bytes};
    if (!failed_lately(part)) {
      rocksdb::IOStatus status = target()->Read(offset, bytes, io, result, scratch, debug);
      if (status.ok()) return status;
      const std::lock_guard lock(mutex_);
      retry_at_[part] = std::chrono::steady_clock::now() + unreadable_retry_pause;
    }
    *result = {};
    return rocksdb::IOStatus::Corruption("the disk cannot read " + std::to_string(bytes) + " bytes at offset " +
                                         std::to_string(offset) + " of " + path_);
  }

 private:
  using Part = std::pair<std::uint64_t, std::size_t>;

  bool failed_lately(const Part& part) const {
    const std::lock_guard lock(mutex_);
    const auto found = retry_at_.find(part);
    return found != retry_at_.end() && std::chrono::steady_clock::now() < found->second;
  }

  std::string path_;
  mutable std::mutex mutex_;
  mutable std::map<Part, std::chrono::steady_clock::time_point> retry_at_;
};

class GuardedWrites final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  GuardedWrites(std::unique_ptr<FSWritableFile> file, const std::function<bool()>& has_spare_room)
      : FSWritableFileOwnerWrapper(std::move(file)), has_spare_room_(has_spare_room) {}

  using FSWritableFileOwnerWrapper::Append;
  rocksdb::IOStatus Append(const rocksdb::Slice& data, const rocksdb::IOOptions& io,
                           rocksdb::IODebugContext* debug) override {
    return has_spare_room_() ? target()->Append(data, io, debug) : no_spare_room();
  }

 private:
  const std::function<bool()>& has_spare_room_;
};

class TableGuard final : public rocksdb::FileSystemWrapper {
 public:
  TableGuard(const std::shared_ptr<FileSystem>& files, std::function<bool()> has_spare_room)
      : FileSystemWrapper(files), has_spare_room_(std::move(has_spare_room)) {}

  [[nodiscard]] const char* Name() const override { return "TableGuard"; }

  rocksdb::IOStatus NewRandomAccessFile(const std::string& path, const rocksdb::FileOptions& options,
                                        std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                                        rocksdb::IODebugContext* debug) override {
    rocksdb::IOStatus status = target()->NewRandomAccessFile(path, options, file, debug);
    if (!path.ends_with(table_suffix)) return status;
    if (status.IsPathNotFound()) return rocksdb::IOStatus::Corruption(path + " is missing");
    if (status.ok()) *file = std::make_unique<GuardedReads>(std::move(*file), path);
    return status;
  }

  // A checkpoint's tables have other names while they are written.
  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override {
    rocksdb::IOStatus status = target()->NewWritableFile(path, options, file, debug);
    if (status.ok() && path.ends_with(table_suffix)) {
      *file = std::make_unique<GuardedWrites>(std::move(*file), has_spare_room_);
    }
    return status;
  }

 private:
  std::function<bool()> has_spare_room_;
};

}  // namespace

std::shared_ptr<rocksdb::FileSystem> guard_tables(const std::shared_ptr<rocksdb::FileSystem>& files,
                                                  std::function<bool()> has_spare_room) {
  return std::make_shared<TableGuard>(files, std::move(has_spare_room));
}

}  // namespace bida::store
