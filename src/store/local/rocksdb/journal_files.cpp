// A record is stored after `record_start`, its number, its length and its XXH3 seeded with that number.

#include "store/local/rocksdb/journal_files.hpp"

#include <xxhash.h>

#include <algorithm>
#include <optional>

#include "protocol/limits.hpp"
#include "store/encoding.hpp"
#include "store/local/rocksdb/files.hpp"
#include "store/store.hpp"

namespace bida::store {
namespace {

/// UTF-8 has no such bytes, so no user's text can pass for a record.
constexpr std::string_view record_start =
    "\xff\xfe\xfd\xfc"
    "bida";
constexpr std::size_t record_header_bytes = record_start.size() + 3 * sizeof(std::uint64_t);
/// A file grows by zeros, this many at a time, so that few commits have to change its size.
constexpr std::uint64_t growth_bytes = 256 * protocol::kib;
constexpr std::size_t joined_bytes = 8 * protocol::kib;

std::uint64_t checksum_of(std::uint64_t number, std::string_view record) {
  return XXH3_64bits_withSeed(record.data(), record.size(), number);
}

/// The record at the front of `bytes`, if it is sound and its number is from `lowest` to `highest`.
std::optional<std::string_view> record_at(std::string_view bytes, std::uint64_t lowest, std::uint64_t highest) {
  if (bytes.size() < record_header_bytes || !bytes.starts_with(record_start)) return std::nullopt;
  Decoder header(bytes.substr(record_start.size()));
  const std::uint64_t number = header.ordered();
  const std::uint64_t size = header.ordered();
  if (number < lowest || number > highest || size > bytes.size() - record_header_bytes) return std::nullopt;
  const std::string_view record = bytes.substr(record_header_bytes, size);
  return header.ordered() == checksum_of(number, record) ? std::optional(record) : std::nullopt;
}

bool has_record_from(std::string_view bytes, std::uint64_t number) {
  for (std::size_t at = bytes.find(record_start); at != std::string_view::npos; at = bytes.find(record_start, at + 1)) {
    if (record_at(bytes.substr(at), number, UINT64_MAX)) return true;
  }
  return false;
}

std::string read_whole(rocksdb::FileSystem& files, const std::string& path) {
  std::uint64_t size = 0;
  std::unique_ptr<rocksdb::FSRandomAccessFile> file;
  check(files.GetFileSize(path, {}, &size, nullptr));
  // RocksDB takes a read of no bytes for an error.
  if (size == 0) return {};
  check(files.NewRandomAccessFile(path, {}, &file, nullptr));
  std::string bytes(size, '\0');
  rocksdb::Slice read;
  check(file->Read(0, size, {}, &read, bytes.data(), nullptr));
  bytes.resize(read.size());
  return bytes;
}

}  // namespace

JournalFiles::JournalFiles(rocksdb::FileSystem& files, std::string folder, std::uint64_t first,
                           const std::function<void(std::string_view)>& visit)
    : files_(files),
      folder_(std::move(folder)),
      journals_{File{folder_ + "/journal-0"}, File{folder_ + "/journal-1"}},
      mark_{folder_ + "/journal" + std::string(mark_suffix)} {
  replay(first, visit);
  for (File& file : journals_) open(file, first == 0);
  open(mark_, !read_mark(files_, mark_.path));
}

void JournalFiles::replay(std::uint64_t first, const std::function<void(std::string_view)>& visit) {
  std::array<std::string, 2> contents;
  for (std::size_t i = 0; i < contents.size(); ++i) {
    File& file = journals_.at(i);
    if (!files_.FileExists(file.path, {}, nullptr).IsNotFound()) {
      contents.at(i) = read_whole(files_, file.path);
      file.bytes = contents.at(i).size();
    } else if (first != 0) {
      throw Failure(file.path + " is missing" + std::string(damage_remedy));
    }
  }
  std::uint64_t next = first;
  std::string sound = "none of it is sound";
  // Either file may be the earlier one.
  for (const std::size_t i : {0U, 1U, 0U}) {
    std::size_t offset = 0;
    for (; const auto record = record_at(std::string_view(contents.at(i)).substr(offset), next, next); ++next) {
      visit(*record);
      offset += record_header_bytes + record->size();
    }
    if (offset > 0) sound = "it is sound up to byte " + std::to_string(offset) + " of journal-" + std::to_string(i);
  }
  if (read_mark(files_, mark_.path).value_or(0) > next || has_record_from(contents[0], next) ||
      has_record_from(contents[1], next)) {
    throw Failure(journals_[0].path + " or " + journals_[1].path + " is damaged or cut short (" + sound + ")" +
                  std::string(damage_remedy));
  }
}

void JournalFiles::open(File& file, bool truncate) {
  if (truncate) {
    std::unique_ptr<rocksdb::FSWritableFile> empty;
    check(files_.NewWritableFile(file.path, {}, &empty, nullptr));
    check(empty->Sync({}, nullptr));
    check(empty->Close({}, nullptr));
    check(sync_folder(files_, folder_));
    file.bytes = 0;
  }
  check(files_.NewRandomRWFile(file.path, {}, &file.handle, nullptr));
}

void JournalFiles::append(std::uint64_t number, std::string_view record) {
  File& file = journals_.at(current_);
  const std::uint64_t end = offset_ + record_header_bytes + record.size();
  if (end > file.bytes) {
    file.bytes = end - end % growth_bytes + growth_bytes;
    check(file.handle->Write(end, std::string(file.bytes - end, '\0'), {}, nullptr));
  }
  // Joining the header to a large record would cost more than another write does.
  const std::string_view start = record.substr(0, joined_bytes);
  writing_.cut(0);
  writing_.append(record_start, ordered(number), ordered(record.size()), ordered(checksum_of(number, record)), start);
  check(file.handle->Write(offset_, writing_.view(), {}, nullptr));
  if (start.size() < record.size()) {
    check(file.handle->Write(offset_ + writing_.size(), record.substr(start.size()), {}, nullptr));
  }
  check(file.handle->Sync({}, nullptr));
  check(mark_.handle->Write(0, mark_of(number + 1), {}, nullptr));
  offset_ = end;
}

void JournalFiles::turn() {
  current_ = 1 - current_;
  offset_ = 0;
}

}  // namespace bida::store
