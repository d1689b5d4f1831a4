// Rewriting the tables that hold erased bodies.
//
// New bodies lie in RocksDB's last level, and what overwrites them lies in the levels above. Compacting the one into
// the other drops the erased content. That is done one section of the last level at a time, so that it needs little
// room, and so that a damaged table, which is a section of its own, holds up no other.
#pragma once

#include <rocksdb/db.h>
#include <rocksdb/sst_partitioner.h>

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "store/local/rocksdb/compactions.hpp"

namespace bida::store {

/// Makes compactions start a new table at each of the keys that it was last given. Any thread may call it.
class TableBoundaries final : public rocksdb::SstPartitionerFactory {
 public:
  /// The keys ascend.
  void set(std::vector<std::string> keys);

  [[nodiscard]] const char* Name() const override { return "TableBoundaries"; }
  [[nodiscard]] std::unique_ptr<rocksdb::SstPartitioner> CreatePartitioner(
      const rocksdb::SstPartitioner::Context& context) const override;

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> keys_;
};

struct Purge {
  rocksdb::DB& db;
  rocksdb::ColumnFamilyHandle* bodies;
  TableBoundaries& boundaries;  ///< the partitioner of `bodies`
  Compactions& compactions;

  /// Drops every overwritten value from the key `first` to `last`. False if some may be left, for damage or lack of
  /// room, which `compactions` has then been told about.
  [[nodiscard]] bool run(const std::string& first, const std::string& last) const;
};

}  // namespace bida::store
