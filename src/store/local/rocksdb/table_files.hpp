#pragma once

#include <rocksdb/db.h>
#include <rocksdb/sst_file_writer.h>

#include <array>
#include <optional>
#include <vector>

#include "store/local/disk.hpp"

namespace bida::store {

/// Writes one checkpoint as table files, and adds them to a database all at once. That spares each key RocksDB's log
/// and memtable, which cost several times as much.
class TableFiles final : public TableWriter {
 public:
  /// `families` has one for each Space.
  TableFiles(rocksdb::DB& db, const std::vector<rocksdb::ColumnFamilyHandle*>& families);

  void begin_table(Space space) override;
  void write(std::string_view key, std::optional<std::string_view> value) override;
  /// OK once all are durable. RocksDB looks up each table's first key to find its level, and if that meets corruption,
  /// none is added. After any other status, or a Failure, all or none may be there.
  [[nodiscard]] rocksdb::Status add_to_database();

 private:
  void start_file();
  void finish_file();

  rocksdb::DB& db_;
  const std::vector<rocksdb::ColumnFamilyHandle*>& families_;
  Space space_ = Space::index;
  std::optional<rocksdb::SstFileWriter> file_;  ///< from a table's first key on
  std::array<std::vector<std::string>, 2> paths_;
};

/// Adds one checkpoint to a database by way of its memtables. That is slower than TableFiles, but reads no table.
class FlushedTables final : public TableWriter {
 public:
  /// `families` has one for each Space.
  FlushedTables(rocksdb::DB& db, const std::vector<rocksdb::ColumnFamilyHandle*>& families)
      : db_(db), families_(families) {}

  void begin_table(Space space) override { family_ = families_.at(static_cast<std::size_t>(space)); }
  void write(std::string_view key, std::optional<std::string_view> value) override;
  /// Returns once all is durable. Throws Failure, after which all or nothing may be there.
  void add_to_database();

 private:
  rocksdb::DB& db_;
  const std::vector<rocksdb::ColumnFamilyHandle*>& families_;
  rocksdb::ColumnFamilyHandle* family_ = nullptr;
  rocksdb::WriteBatch batch_;
};

}  // namespace bida::store
