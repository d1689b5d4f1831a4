#pragma once

#include <string>
#include <vector>

#include "store/postgres/statements.hpp"
#include "store/read_cache.hpp"

namespace bida::store::postgres {

/// What a store's views have in common.
struct Common {
  Tables tables;
  std::string hash_key;
  /// The rest of the range that this node has reserved.
  std::uint64_t last_number = 0;
  std::uint64_t numbers_left = 0;
};

/// Reads the database, any number of rows in one round trip. A Snapshot or a Transaction sees to it that they do not
/// change meanwhile.
class View : public ReadCache {
 public:
  View(Connection& connection, Common& common) : connection_(connection), common_(common) {}

  std::string_view hash_key() override { return common_.hash_key; }

 protected:
  void fetch(std::vector<Read> reads, bool needed) override;
  /// What takes a number outside of a Transaction is never committed.
  std::uint64_t take_number() override { return ++numbers_made_up_; }

  /// Whether the row that a read has found is to count as absent.
  [[nodiscard]] virtual bool is_placeholder(const Read& /*read*/) const { return false; }

  Connection& connection_;
  Common& common_;

 private:
  struct Group;

  void add_packed_rows(std::vector<Read>& reads) const;
  void send_by_key(const std::string& sql, Group& group);
  void send_by_place(const std::string& sql, Group& group);
  void add_row(Group& group, std::size_t index, Row& row);
  void take(Group& group, bool needed);

  std::uint64_t numbers_made_up_ = 0;
};

}  // namespace bida::store::postgres
