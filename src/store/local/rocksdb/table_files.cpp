#include "store/local/rocksdb/table_files.hpp"

#include "protocol/limits.hpp"
#include "store/local/rocksdb/files.hpp"

namespace bida::store {
namespace {

constexpr std::string_view incoming_prefix = "incoming-";
/// A commit's sync waits behind what the disk has been given, so it is given little at a time.
constexpr std::uint64_t bytes_per_flush = 512 * protocol::kib;

}  // namespace

// What an interrupted checkpoint left is removed, not overwritten: it may be a second name of a table in use.
TableFiles::TableFiles(rocksdb::DB& db, const std::vector<rocksdb::ColumnFamilyHandle*>& families)
    : db_(db), families_(families) {
  std::vector<std::string> names;
  check(db.GetEnv()->GetChildren(db.GetName(), &names));
  for (const std::string& name : names) {
    if (name.starts_with(incoming_prefix)) check(db.GetEnv()->DeleteFile(db.GetName() + "/" + name));
  }
}

void TableFiles::begin_table(Space space) {
  finish_file();
  space_ = space;
}

void TableFiles::write(std::string_view key, std::optional<std::string_view> value) {
  if (!file_) start_file();
  check(value ? file_->Put(key, *value) : file_->Delete(key));
}

void TableFiles::start_file() {
  rocksdb::ColumnFamilyHandle* family = families_.at(static_cast<std::size_t>(space_));
  rocksdb::Options options = db_.GetOptions(family);
  // Compression is for the last level, where keys come to rest.
  options.bottommost_compression = rocksdb::kNoCompression;
  rocksdb::EnvOptions writing;
  writing.bytes_per_sync = bytes_per_flush;
  writing.writable_file_max_buffer_size = bytes_per_flush;
  // Most bodies are never read from their table, and need not crowd the index out of the kernel's cache.
  file_.emplace(writing, options, family, space_ == Space::bodies);
  const std::string name = std::string(incoming_prefix) + std::to_string(paths_[0].size() + paths_[1].size());
  check(file_->Open(paths_.at(static_cast<std::size_t>(space_)).emplace_back(db_.GetName() + "/" + name)));
}

void TableFiles::finish_file() {
  if (file_) check(file_->Finish());
  file_.reset();
}

rocksdb::Status TableFiles::add_to_database() {
  finish_file();
  std::vector<rocksdb::IngestExternalFileArg> additions;
  for (std::size_t space = 0; space < paths_.size(); ++space) {
    if (paths_.at(space).empty()) continue;
    rocksdb::IngestExternalFileArg& addition = additions.emplace_back();
    addition.column_family = families_.at(space);
    addition.external_files = paths_.at(space);
    addition.options.move_files = true;
    addition.options.write_global_seqno = false;
  }
  return additions.empty() ? rocksdb::Status::OK() : db_.IngestExternalFiles(additions);
}

void FlushedTables::write(std::string_view key, std::optional<std::string_view> value) {
  check(value ? batch_.Put(family_, key, *value) : batch_.Delete(family_, key));
}

void FlushedTables::add_to_database() {
  rocksdb::WriteOptions unlogged;
  unlogged.disableWAL = true;
  check(db_.Write(unlogged, &batch_));
  rocksdb::FlushOptions at_once;
  at_once.allow_write_stall = true;
  check(db_.Flush(at_once, families_));
}

}  // namespace bida::store
