#include "store/local/rocksdb/table_check.hpp"

#include <rocksdb/sst_file_reader.h>

#include <memory>
#include <string>

#include "protocol/buffer.hpp"
#include "store/local/rocksdb/files.hpp"

namespace bida::store {

std::optional<Damaged> check_table_size(rocksdb::DB& db, const rocksdb::LiveFileMetaData& table) {
  const std::string path = db.GetName() + table.name;
  std::uint64_t bytes = 0;
  const bool present = db.GetEnv()->GetFileSize(path, &bytes).ok();
  if (bytes == table.size) return std::nullopt;
  const std::string flaw = present ? " has " + std::to_string(bytes) + " bytes" : " is missing";
  return Damaged(table.relative_filename,
                 protocol::joined(path, flaw, " and should have ", std::to_string(table.size), " bytes"));
}

std::optional<Damaged> check_whole_table(rocksdb::DB& db, rocksdb::ColumnFamilyHandle* family,
                                         const rocksdb::LiveFileMetaData& table, DamageLocator& locator) {
  if (auto damage = check_table_size(db, table)) return damage;

  rocksdb::SstFileReader reader(db.GetOptions(family));
  rocksdb::Status status = reader.Open(db.GetName() + table.name);
  if (status.ok()) status = reader.VerifyChecksum();
  if (status.IsCorruption()) return Damaged(table.relative_filename, status.ToString());
  check(status);

  // The database compares a table's id with the manifest's when it opens that table, which a seek makes it do.
  rocksdb::ReadOptions unfiltered;
  unfiltered.total_order_seek = true;
  const std::unique_ptr<rocksdb::Iterator> at(db.NewIterator(unfiltered, family));
  at->Seek(table.smallestkey);
  if (!at->status().IsCorruption()) return std::nullopt;
  Damaged damage = locator.locate(db, at->status());
  return damage.file() == table.relative_filename ? std::optional(std::move(damage)) : std::nullopt;
}

}  // namespace bida::store
