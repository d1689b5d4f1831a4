#include "store/local/rocksdb/tuning.hpp"

#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>

#include <utility>

#include "store/local/rocksdb/compactions.hpp"
#include "store/local/rocksdb/meta_block.hpp"
#include "store/local/rocksdb/owner_prefix.hpp"

namespace bida::store {
namespace {

using protocol::kib;
using protocol::mib;

constexpr int unreachable_table_count = 1'000'000;
constexpr double bloom_bits_per_key = 10;

/// RocksDB's own log file would share a full disk with the data, and Debian's build aborts on writing to it again after
/// a failure. Whatever stops the store comes back as a status.
class NoInfoLog final : public rocksdb::Logger {
 public:
  NoInfoLog() : Logger(rocksdb::InfoLogLevel::HEADER_LEVEL) {}
  using Logger::Logv;
  void Logv(const char*, va_list) override {}
};

}  // namespace

rocksdb::DBOptions database_options(const RocksOptions& ours, rocksdb::Env& env, bool may_create) {
  rocksdb::DBOptions options;
  options.env = &env;
  options.create_if_missing = may_create;
  options.create_missing_column_families = may_create;
  // After a failure we close and open again, so RocksDB must not resume behind our back.
  options.max_bgerror_resume_count = 0;
  // One is set aside for flushes. With two compactions, a purge does not hold up the index's.
  options.max_background_jobs = 3;
  // A table that does not open is to fail only the reads that need it. Every block's checksum is still verified.
  options.paranoid_checks = false;
  // FlushedTables must add both spaces at once.
  options.atomic_flush = true;
  // A table takes room only as it is written, which guard_tables() watches.
  options.allow_fallocate = false;
  options.max_open_files = ours.max_open_files;
  // Catching up reads bodies in order, and gains from the kernel reading ahead.
  options.advise_random_on_open = false;
  options.bytes_per_sync = mib;
  options.info_log = std::make_shared<NoInfoLog>();
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

std::vector<rocksdb::ColumnFamilyDescriptor> column_families(const RocksOptions& ours,
                                                             std::shared_ptr<rocksdb::Cache> blocks,
                                                             std::shared_ptr<TableBoundaries> boundaries) {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = std::move(blocks);
  table.block_size = 16 * kib;
  // Debian builds RocksDB's CRC-32C without the processor's instruction for it.
  table.checksum = rocksdb::kXXH3;
  // Indexes and filters live in the cache, in small parts, so that memory stays flat as the data grows.
  table.cache_index_and_filter_blocks = true;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.pin_l0_filter_and_index_blocks_in_cache = true;

  rocksdb::ColumnFamilyOptions bodies;
  bodies.compression = rocksdb::kNoCompression;
  bodies.level0_file_num_compaction_trigger = tables_per_merge;
  bodies.disable_auto_compactions = !ours.compacts;
  // RocksDB would wait even for compactions that cannot succeed. Compactions::await_few_tables() does the waiting.
  bodies.level0_slowdown_writes_trigger = unreachable_table_count;
  bodies.level0_stop_writes_trigger = unreachable_table_count;
  bodies.soft_pending_compaction_bytes_limit = bodies.hard_pending_compaction_bytes_limit = 0;
  bodies.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));

  rocksdb::ColumnFamilyOptions index = bodies;
  table.block_size = 4 * kib;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(bloom_bits_per_key));
  table.partition_filters = true;
  table.flush_block_policy_factory = std::make_shared<MetaBlock>();
  index.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  index.prefix_extractor = std::make_shared<OwnerPrefix>();
  index.bottommost_compression = rocksdb::kLZ4Compression;
  index.level_compaction_dynamic_level_bytes = true;
  // A level that is smaller than the tables which are merged into it at once only passes them on, for one more rewrite.
  index.max_bytes_for_level_base = 512 * mib;
  bodies.sst_partitioner_factory = std::move(boundaries);
  return {{rocksdb::kDefaultColumnFamilyName, index}, {"bodies", bodies}};
}

}  // namespace bida::store
