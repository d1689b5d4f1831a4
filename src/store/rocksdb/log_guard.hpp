// RocksDB cannot tell the torn end of a log, which a power cut leaves and which must be dropped, from damage to commits
// that were confirmed. Whatever its recovery mode, it either refuses the first or silently drops some of the second:
// all that follows a bad length or a zeroed header, a log that was cut short, a log that is gone.
//
// So each log and manifest gets a mark beside it, `NAME.synced`, that says how many of its bytes have been synced.
// Those must all be sound. A write-ahead log's mark is not synced itself, to keep a commit at one sync, so after a
// power cut it may lag by the kernel's write-back delay. Past such a mark, damage is taken for a torn end only if no
// record follows it.
#pragma once

#include <rocksdb/file_system.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace bida::store {

/// `files`, except that it keeps the marks, shows a log without its torn end, and refuses to open one that is damaged.
std::shared_ptr<rocksdb::FileSystem> guard_logs(const std::shared_ptr<rocksdb::FileSystem>& files);

/// Nothing if the mark is absent or damaged, which by itself loses no data.
std::optional<std::uint64_t> read_mark(rocksdb::FileSystem& files, const std::string& log_path);
/// For a copy of a log, which nothing is writing to.
void write_mark(rocksdb::FileSystem& files, const std::string& log_path, std::uint64_t synced_bytes);
/// Whether the log is still waiting for its first sync.
bool is_unmarked(rocksdb::FileSystem& files, const std::string& log_path);

/// Throws Failure if a file is gone from `folder` that RocksDB would not miss, or would not name.
void check_nothing_is_missing(rocksdb::FileSystem& files, const std::string& folder);

}  // namespace bida::store
