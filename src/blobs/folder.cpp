#include "blobs/folder.hpp"

#include <algorithm>

#include "files/file.hpp"
#include "files/folders.hpp"

namespace bida::blobs {

using files::File;

namespace {

void require_bytes(const std::filesystem::path& path, std::uint64_t bytes) {
  if (!exists(path)) throw Missing(path.string() + " is missing");
  if (file_size(path) < bytes) throw Missing(path.string() + " is cut short");
}

class FolderReader final : public Reader {
 public:
  FolderReader(File file, std::uint64_t first, std::uint64_t end) : file_(std::move(file)), next_(first), end_(end) {}

  std::string read(std::size_t most) override {
    std::string part;
    try {
      part = file_.read(next_, std::min<std::uint64_t>(most, end_ - next_));
    } catch (const std::system_error& failure) {
      // That is how a disk reports a bad sector.
      if (failure.code() == std::errc::io_error) throw Missing(failure.what());
      throw;
    }
    if (part.empty()) throw Missing(file_.path().string() + " is cut short");
    next_ += part.size();
    return part;
  }

 private:
  File file_;
  std::uint64_t next_;
  std::uint64_t end_;
};

class FolderWriter final : public Writer {
 public:
  FolderWriter(File file, std::uint64_t stored, std::mutex& folders_mutex)
      : file_(std::move(file)), end_(stored), has_durable_name_(stored > 0), folders_mutex_(folders_mutex) {}

  std::string last_bytes(std::size_t count) override { return file_.read(end_ - count, count); }

  void append(std::string_view bytes) override {
    file_.write(end_, bytes);
    end_ += bytes.size();
  }

  void store(std::uint64_t /*mark*/) override {
    file_.sync();
    if (std::exchange(has_durable_name_, true)) return;
    const std::lock_guard lock(folders_mutex_);
    File::open(file_.path().parent_path()).sync();
  }

 private:
  File file_;
  std::uint64_t end_;
  bool has_durable_name_;
  std::mutex& folders_mutex_;
};

}  // namespace

std::unique_ptr<Reader> Folder::read(const Blob& blob, std::uint64_t first, std::uint64_t end) {
  require_bytes(path_of(blob.id), blob.bytes);
  return std::make_unique<FolderReader>(File::open(path_of(blob.id)), first, end);
}

std::unique_ptr<Writer> Folder::write(const Blob& blob) {
  const std::filesystem::path path = path_of(blob.id);
  if (blob.bytes > 0) {
    require_bytes(path, blob.bytes);
  } else {
    const std::lock_guard lock(folders_mutex_);
    files::make_folders(path.parent_path());
  }
  return std::make_unique<FolderWriter>(File::open_or_create(path), blob.bytes, folders_mutex_);
}

void Folder::erase(const std::string& id) {
  const std::filesystem::path path = path_of(id);
  if (!remove(path)) return;
  const std::lock_guard lock(folders_mutex_);
  File::open(path.parent_path()).sync();
}

}  // namespace bida::blobs
