#pragma once

#include "store/read_cache.hpp"

namespace bida::test {

/// Rehearses work over a store that is at hand, as if it were across a network.
class CacheOverSource : public store::ReadCache {
 public:
  explicit CacheOverSource(store::Source& database) : database_(database) {}

  std::string_view hash_key() override { return database_.hash_key(); }

 protected:
  void fetch_one(const store::Read& read) {
    Rows rows;
    if (!read.is_single) {
      database_.scan(*read.table, read.range, [&](std::string_view item, std::string_view value) {
        rows.emplace_back(keep(item), keep(value));
        return true;
      });
    } else if (const auto value = database_.get(*read.table, read.range.owner, read.range.from)) {
      rows.emplace_back(read.range.from, keep(*value));
    }
    remember(read, rows);
  }

 private:
  std::uint64_t take_number() override { return database_.next_number(); }

  store::Source& database_;
};

}  // namespace bida::test
