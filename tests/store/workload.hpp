#pragma once

#include "store/model_store.hpp"
#include "store/random_records.hpp"

namespace bida::test {

/// Makes commits to every table of chat::schema(), with every kind of change that the table's declaration allows. A
/// seed gives the same commits on every platform.
class Workload {
 public:
  /// Each blob holds this, followed by its number and a full stop, until it is overwritten.
  static constexpr std::string_view content_mark = "content-of-";

  explicit Workload(std::uint64_t seed) : random_(seed) {}

  /// A commit that may follow `before`, which has learned its numbers. Of `numbers` it calls only next_number().
  store::Changes next(const ModelStore& before, store::Source& numbers);

 private:
  class Draft;

  std::string any_owner(const store::Table& table);
  std::string any_item(const store::Layout& layout);
  /// The owner and item of a row that is there, or else of one that may not be.
  std::pair<std::string, std::string> any_key(const Draft& draft, const store::Layout& layout);

  void change_blobs(Draft& draft, const store::Table& table, store::Source& numbers);
  void change_log(Draft& draft, const store::Layout& layout, const std::string& owner);
  void change_numbered_queue(Draft& draft, const store::Layout& layout);
  void change_rows(Draft& draft, const store::Layout& layout);
  void write_row(Draft& draft, const store::Table& table, const std::string& owner, const std::string& item);

  RandomRecords random_;
  std::uint64_t serial_ = 0;
};

}  // namespace bida::test
