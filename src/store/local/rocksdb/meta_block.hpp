#pragma once

#include <rocksdb/flush_block_policy.h>

#include <memory>
#include <utility>

#include "store/local/keys.hpp"

namespace bida::store {

/// Gives the meta rows, which come first in a table, a block of their own. A start needs them, and must not depend on
/// the users' rows that would share it.
class MetaBlock final : public rocksdb::FlushBlockPolicyFactory {
 public:
  [[nodiscard]] const char* Name() const override { return "MetaBlock"; }

  [[nodiscard]] rocksdb::FlushBlockPolicy* NewFlushBlockPolicy(const rocksdb::BlockBasedTableOptions& options,
                                                               const rocksdb::BlockBuilder& block) const override {
    return new Policy(by_size_.NewFlushBlockPolicy(options, block));
  }

 private:
  class Policy final : public rocksdb::FlushBlockPolicy {
   public:
    explicit Policy(FlushBlockPolicy* by_size) : by_size_(by_size) {}

    /// Whether the block ends before this row.
    bool Update(const rocksdb::Slice& key, const rocksdb::Slice& value) override {
      const bool was_meta = std::exchange(in_meta_, key[0] == format_key[0]);
      return (was_meta && !in_meta_) || by_size_->Update(key, value);
    }

   private:
    std::unique_ptr<FlushBlockPolicy> by_size_;
    bool in_meta_ = false;
  };

  rocksdb::FlushBlockBySizePolicyFactory by_size_;
};

}  // namespace bida::store
