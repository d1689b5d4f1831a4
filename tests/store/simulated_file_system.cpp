// RocksDB's view of SimulatedFiles.

#include <rocksdb/file_system.h>

#include <utility>

#include "store/simulated_files.hpp"

namespace bida::test {

using rocksdb::FileOptions;
using rocksdb::IOStatus;
using rocksdb::Slice;
using Io = const rocksdb::IOOptions&;
using Debug = rocksdb::IODebugContext*;
using Path = const std::string&;

/// An open file, of any of RocksDB's kinds.
class SimulatedHandle final : public rocksdb::FSSequentialFile,
                              public rocksdb::FSRandomAccessFile,
                              public rocksdb::FSWritableFile,
                              public rocksdb::FSRandomRWFile {
 public:
  SimulatedHandle(SimulatedFiles& files, std::string name, std::shared_ptr<SimulatedFiles::File> file)
      : files_(files), name_(std::move(name)), file_(std::move(file)) {}

  /// The caller holds the lock.
  static IOStatus begin(SimulatedFiles& files, Step step, const std::string& name) {
    const Fault fault = files.watcher_ ? files.watcher_(step, name) : Fault::none;
    if (fault == Fault::none) return IOStatus::OK();
    return fault == Fault::no_space ? IOStatus::NoSpace(name) : IOStatus::IOError(name);
  }

  IOStatus Read(std::uint64_t offset, std::size_t size, Io, Slice* result, char* scratch, Debug) const override {
    const std::lock_guard lock(files_.mutex_);
    const std::optional<std::size_t> unreadable_at = file_->unreadable_at;
    if (unreadable_at >= offset && unreadable_at < offset + size) return IOStatus::IOError("Input/output error");
    *result = Slice(scratch, file_->bytes.copy(scratch, size, std::min(offset, file_->bytes.size())));
    return IOStatus::OK();
  }

  IOStatus Read(std::size_t size, Io io, Slice* result, char* scratch, Debug debug) override {
    Read(offset_, size, io, result, scratch, debug).PermitUncheckedError();
    return Skip(result->size());
  }

  IOStatus Skip(std::uint64_t size) override {
    offset_ += size;
    return IOStatus::OK();
  }

  IOStatus Write(std::uint64_t offset, const Slice& data, Io, Debug) override {
    const std::lock_guard lock(files_.mutex_);
    IOStatus status = begin(files_, Step::write, name_);
    const std::size_t end = offset + data.size();
    if (end > file_->bytes.size() && end - file_->bytes.size() > files_.free_bytes()) {
      return IOStatus::NoSpace(name_);
    }
    const std::size_t size = status.ok() ? data.size() : data.size() / 2;
    if (offset > file_->bytes.size()) file_->bytes.resize(offset);
    file_->bytes.replace(offset, size, data.data(), size);
    file_->unsynced.emplace_back(offset, size);
    return status;
  }

  using FSWritableFile::Append;
  IOStatus Append(const Slice& data, Io io, Debug debug) override {
    return Write(GetFileSize(io, debug), data, io, debug);
  }

  IOStatus Sync(Io, Debug) override {
    const std::lock_guard lock(files_.mutex_);
    SimulatedFiles::File& file = *file_;
    IOStatus status = begin(files_, Step::sync, name_);
    const auto writes = std::exchange(file.unsynced, {});
    if (!status.ok()) return status;
    file.synced.resize(file.bytes.size());
    for (const auto& [offset, size] : writes) file.synced.replace(offset, size, file.bytes, offset, size);
    return status;
  }

  std::uint64_t GetFileSize(Io, Debug) override {
    const std::lock_guard lock(files_.mutex_);
    return file_->bytes.size();
  }

  IOStatus Flush(Io, Debug) override { return IOStatus::OK(); }
  IOStatus Close(Io, Debug) override { return IOStatus::OK(); }

 private:
  SimulatedFiles& files_;
  std::string name_;
  std::shared_ptr<SimulatedFiles::File> file_;
  std::uint64_t offset_ = 0;
};

class SimulatedFileSystem final : public rocksdb::FileSystem {
 public:
  explicit SimulatedFileSystem(SimulatedFiles& files) : files_(files) {}

  [[nodiscard]] const char* Name() const override { return "Simulated"; }

  IOStatus NewSequentialFile(Path path, const FileOptions&, std::unique_ptr<rocksdb::FSSequentialFile>* file,
                             Debug) override {
    return open(path, file);
  }

  IOStatus NewRandomAccessFile(Path path, const FileOptions&, std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                               Debug) override {
    return open(path, file);
  }

  IOStatus NewRandomRWFile(Path path, const FileOptions&, std::unique_ptr<rocksdb::FSRandomRWFile>* file,
                           Debug) override {
    return open(path, file);
  }

  IOStatus NewWritableFile(Path path, const FileOptions&, std::unique_ptr<rocksdb::FSWritableFile>* file,
                           Debug) override {
    const IOStatus made = change(Step::create, path, [&](Names& names) {
      std::shared_ptr<SimulatedFiles::File>& named = names[name_in(path)];
      if (!named) named = std::make_shared<SimulatedFiles::File>();
      named->bytes.clear();
      named->unsynced.clear();
    });
    return made.ok() ? open(path, file) : made;
  }

  IOStatus NewDirectory(Path, Io, std::unique_ptr<rocksdb::FSDirectory>* folder, Debug) override {
    *folder = std::make_unique<Folder>(*this);
    return IOStatus::OK();
  }

  IOStatus DeleteFile(Path path, Io io, Debug debug) override {
    if (!FileExists(path, io, debug).ok()) return IOStatus::PathNotFound(path);
    return change(Step::remove, path, [&](Names& names) { names.erase(name_in(path)); });
  }

  IOStatus RenameFile(Path from, Path to, Io, Debug) override {
    return change(Step::rename, to, [&](Names& names) {
      names[name_in(to)] = names.at(name_in(from));
      names.erase(name_in(from));
    });
  }

  IOStatus LinkFile(Path from, Path to, Io, Debug) override {
    return change(Step::link, to, [&](Names& names) { names[name_in(to)] = names.at(name_in(from)); });
  }

  IOStatus FileExists(Path path, Io, Debug) override {
    const std::lock_guard lock(files_.mutex_);
    return path == SimulatedFiles::path || files_.names_.contains(name_in(path)) ? IOStatus::OK()
                                                                                 : IOStatus::NotFound();
  }

  IOStatus GetChildren(Path path, Io, std::vector<std::string>* names, Debug) override {
    if (path != SimulatedFiles::path && !name_in(path).empty()) return IOStatus::NotFound();
    const std::lock_guard lock(files_.mutex_);
    names->clear();
    for (const auto& [name, file] : files_.names_) names->push_back(name);
    return IOStatus::OK();
  }

  IOStatus GetFileSize(Path path, Io io, std::uint64_t* size, Debug debug) override {
    std::unique_ptr<rocksdb::FSWritableFile> file;
    IOStatus status = open(path, &file);
    *size = file ? file->GetFileSize(io, debug) : 0;
    return status;
  }

  IOStatus GetFreeSpace(Path, Io, std::uint64_t* bytes, Debug) override {
    const std::lock_guard lock(files_.mutex_);
    *bytes = files_.free_bytes();
    return IOStatus::OK();
  }

  IOStatus GetAbsolutePath(Path path, Io, std::string* absolute, Debug) override {
    *absolute = path;
    return IOStatus::OK();
  }

  IOStatus CreateDir(Path, Io, Debug) override { return IOStatus::OK(); }
  IOStatus CreateDirIfMissing(Path, Io, Debug) override { return IOStatus::OK(); }
  IOStatus LockFile(Path, Io, rocksdb::FileLock**, Debug) override { return IOStatus::OK(); }
  IOStatus UnlockFile(rocksdb::FileLock*, Io, Debug) override { return IOStatus::OK(); }
  IOStatus DeleteDir(Path, Io, Debug) override { return IOStatus::NotSupported(); }
  IOStatus GetFileModificationTime(Path, Io, std::uint64_t*, Debug) override { return IOStatus::NotSupported(); }
  IOStatus GetTestDirectory(Io, std::string*, Debug) override { return IOStatus::NotSupported(); }
  IOStatus IsDirectory(Path, Io, bool*, Debug) override { return IOStatus::NotSupported(); }

 private:
  using Names = SimulatedFiles::Names;

  struct Folder final : rocksdb::FSDirectory {
    explicit Folder(SimulatedFileSystem& owner) : system(owner) {}
    IOStatus Close(Io, Debug) override { return IOStatus::OK(); }
    IOStatus Fsync(Io, Debug) override {
      return system.change(Step::sync_folder, "", [&](const Names& names) { system.files_.synced_names_ = names; });
    }

    SimulatedFileSystem& system;
  };

  static std::string name_in(Path path) { return path.substr(path.rfind('/') + 1); }

  IOStatus change(Step step, Path path, const std::function<void(Names&)>& apply) {
    const std::lock_guard lock(files_.mutex_);
    IOStatus status = SimulatedHandle::begin(files_, step, name_in(path));
    if (status.ok()) apply(files_.names_);
    return status;
  }

  template <class Kind>
  IOStatus open(Path path, std::unique_ptr<Kind>* handle) {
    const std::lock_guard lock(files_.mutex_);
    const auto found = files_.names_.find(name_in(path));
    if (found == files_.names_.end()) return IOStatus::PathNotFound(path);
    *handle = std::make_unique<SimulatedHandle>(files_, found->first, found->second);
    return IOStatus::OK();
  }

  SimulatedFiles& files_;
};

std::shared_ptr<rocksdb::FileSystem> SimulatedFiles::file_system() {
  return std::make_shared<SimulatedFileSystem>(*this);
}

}  // namespace bida::test
