#include "store/local/rocksdb/files.hpp"

#include "store/encoding.hpp"
#include "store/store.hpp"

namespace bida::store {

void check(const rocksdb::Status& status) {
  if (!status.ok()) throw Failure(status.ToString());
}

rocksdb::IOStatus no_spare_room() {
  return rocksdb::IOStatus::NoSpace("what is left is kept for commits");
}

rocksdb::IOStatus sync_folder(rocksdb::FileSystem& files, const std::string& folder) {
  std::unique_ptr<rocksdb::FSDirectory> handle;
  const rocksdb::IOStatus opened = files.NewDirectory(folder, {}, &handle, nullptr);
  return opened.ok() ? handle->Fsync({}, nullptr) : opened;
}

std::vector<rocksdb::LiveFileMetaData> live_tables(rocksdb::DB& db) {
  std::vector<rocksdb::LiveFileMetaData> tables;
  db.GetLiveFilesMetaData(&tables);
  return tables;
}

std::string mark_of(std::uint64_t count) {
  return ordered(count) + ordered(~count);
}

std::optional<std::uint64_t> read_mark(rocksdb::FileSystem& files, const std::string& path) {
  std::string mark;
  if (!ReadFileToString(&files, path, &mark).ok() || mark.size() != mark_of(0).size()) return {};
  const std::uint64_t count = Decoder(mark).ordered();
  return mark == mark_of(count) ? std::optional(count) : std::nullopt;
}

}  // namespace bida::store
