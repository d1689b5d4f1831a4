#include "store/local/rocksdb/purge.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "protocol/limits.hpp"

namespace bida::store {
namespace {

constexpr std::uint64_t bytes_per_section = 64 * protocol::mib;
/// A backup keeps every table for longer than this, and has them deleted when it ends.
constexpr std::chrono::seconds deletion_patience(2);
constexpr std::chrono::milliseconds deletion_poll_period(10);

class Partitioner final : public rocksdb::SstPartitioner {
 public:
  explicit Partitioner(std::vector<std::string> keys) : keys_(std::move(keys)) {}

  [[nodiscard]] const char* Name() const override { return "TableBoundaries"; }

  rocksdb::PartitionerResult ShouldPartition(const rocksdb::PartitionerRequest& request) override {
    return CanDoTrivialMove(*request.prev_user_key, *request.current_user_key) ? rocksdb::kNotRequired
                                                                               : rocksdb::kRequired;
  }

  bool CanDoTrivialMove(const rocksdb::Slice& smallest, const rocksdb::Slice& largest) override {
    const auto next = std::upper_bound(keys_.begin(), keys_.end(), smallest.ToStringView());
    return next == keys_.end() || largest.ToStringView() < *next;
  }

 private:
  std::vector<std::string> keys_;
};

/// Neighbouring tables of the last level. Every key belongs to one section.
struct Section {
  std::string first;
  std::string last;
  std::uint64_t bytes = 0;
  bool damaged = false;
};

/// A lower key, such that no key of a body lies between the two.
std::string key_before(std::string key) {
  if (key.back() == '\0') return key.substr(0, key.size() - 1);
  key.back() = static_cast<char>(static_cast<unsigned char>(key.back()) - 1);
  return key + '\xff';
}

std::vector<Section> sections_of(const rocksdb::LevelMetaData& level, const std::set<std::string>& damaged_tables) {
  std::vector<Section> sections(1);
  for (const rocksdb::SstFileMetaData& table : level.files) {
    const bool damaged = damaged_tables.contains(table.relative_filename);
    Section& open = sections.back();
    if (open.bytes > 0 && (damaged || open.damaged || open.bytes + table.size > bytes_per_section)) {
      open.last = key_before(table.smallestkey);
      sections.push_back({.first = table.smallestkey});
    }
    sections.back().bytes += table.size;
    sections.back().damaged = damaged;
  }
  sections.back().last = "\xff";
  return sections;
}

rocksdb::ColumnFamilyMetaData list_tables(const Purge& purge) {
  rocksdb::ColumnFamilyMetaData tables;
  purge.db.GetColumnFamilyMetaData(purge.bodies, &tables);
  return tables;
}

std::set<std::string> table_paths(const Purge& purge) {
  std::set<std::string> paths;
  for (const rocksdb::LevelMetaData& level : list_tables(purge).levels) {
    for (const rocksdb::SstFileMetaData& table : level.files) paths.insert(table.db_path + table.name);
  }
  return paths;
}

/// A compaction may return before its inputs are deleted. If a read was using them, RocksDB even leaves them until its
/// next job. Switching deletions off and on has it look for such files now.
void delete_replaced_tables(const Purge& purge, const std::set<std::string>& paths_before) {
  const std::set<std::string> live = table_paths(purge);
  const auto deadline = std::chrono::steady_clock::now() + deletion_patience;
  for (const std::string& path : paths_before) {
    while (!live.contains(path) && purge.db.GetEnv()->FileExists(path).ok()) {
      if (std::chrono::steady_clock::now() > deadline || !purge.db.DisableFileDeletions().ok()) return;
      purge.db.EnableFileDeletions(false).PermitUncheckedError();
      std::this_thread::sleep_for(deletion_poll_period);
    }
  }
}

/// Purges the part of `section` from `first` to `last`.
bool purge_section(const Purge& purge, const Section& section, const std::string& first, const std::string& last) {
  const rocksdb::ColumnFamilyMetaData tables = list_tables(purge);
  const int last_level = tables.levels.back().level;
  bool overwritten = false;
  for (const rocksdb::LevelMetaData& level : tables.levels) {
    for (const rocksdb::SstFileMetaData& table : level.files) {
      if (level.level == last_level || table.largestkey < first || table.smallestkey > last) continue;
      overwritten = true;
      // A table that reaches into other sections would draw them into the compaction. Those of the higher levels are
      // split on their way down.
      const bool reaches_out = table.smallestkey < section.first || table.largestkey > section.last;
      if (level.level != last_level - 1 || !reaches_out) continue;
      rocksdb::CompactionOptions options;
      options.compression = rocksdb::kNoCompression;
      const rocksdb::Status split = purge.db.CompactFiles(options, purge.bodies, {table.name}, level.level);
      // These two mean that another compaction has taken the table.
      if (split.ok() || split.IsAborted() || split.IsInvalidArgument()) continue;
      purge.compactions.note_failure(purge.db, Space::bodies, split);
      return false;
    }
  }
  if (!overwritten || section.damaged) return !overwritten;

  rocksdb::CompactRangeOptions options;
  options.exclusive_manual_compaction = false;
  // This also joins the section's small tables.
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  const rocksdb::Slice begin(first);
  const rocksdb::Slice end(last);
  return purge.db.CompactRange(options, purge.bodies, &begin, &end).ok();
}

}  // namespace

void TableBoundaries::set(std::vector<std::string> keys) {
  const std::lock_guard lock(mutex_);
  keys_ = std::move(keys);
}

std::unique_ptr<rocksdb::SstPartitioner> TableBoundaries::CreatePartitioner(
    const rocksdb::SstPartitioner::Context& /*context*/) const {
  const std::lock_guard lock(mutex_);
  return std::make_unique<Partitioner>(keys_);
}

// Damage that a pass finds makes for other sections, and so for another pass.
bool Purge::run(const std::string& first, const std::string& last) const {
  for (;;) {
    const std::set<std::string> paths_before = table_paths(*this);
    const std::set<std::string> damaged_tables = compactions.damaged_tables();
    const std::vector<Section> sections = sections_of(list_tables(*this).levels.back(), damaged_tables);
    std::vector<std::string> starts;
    starts.reserve(sections.size());
    for (const Section& section : sections) starts.push_back(section.first);
    boundaries.set(std::move(starts));

    bool complete = true;
    for (const Section& section : sections) {
      if (section.last < first || section.first > last) continue;
      if (!purge_section(*this, section, std::max(first, section.first), std::min(last, section.last)))
        complete = false;
    }
    delete_replaced_tables(*this, paths_before);
    if (complete || compactions.damaged_tables() == damaged_tables) return complete;
  }
}

}  // namespace bida::store
