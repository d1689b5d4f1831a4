#pragma once

#include <optional>
#include <string>

#include "store/local/bodies.hpp"
#include "store/local/index_view.hpp"
#include "store/local/packs.hpp"

namespace bida::store {

/// Finds the rows of the declared tables among the keys of one view.
class TableReader : public Source {
 public:
  explicit TableReader(IndexView& index) : bodies_(index), packs_(index), index_(index) {}

  std::optional<std::string_view> get(const Table& table, std::string_view owner, std::string_view item) final;
  void scan(const Table& table, const Range& range, const Visitor& visit) final;
  [[nodiscard]] bool has_missed() const final { return !index_.missed.empty(); }

  /// The row of a log as it was inserted, whether or not another has been put in its place.
  std::optional<std::string_view> get_inserted(const Table& log, std::string_view owner, std::string_view item);

 protected:
  virtual void scan_queue(const Table& queue, const Range& range, const Visitor& visit);

  Bodies bodies_;
  Packs packs_;

 private:
  void scan_log_with_puts(const Table& log, const Range& range, const Visitor& visit);

  IndexView& index_;
  std::string inserted_value_;
};

}  // namespace bida::store
