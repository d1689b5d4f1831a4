#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "model/records.hpp"

namespace bida::store {

/// The bodies committed last, which live connections are about to read.
class RecentBodies {
 public:
  explicit RecentBodies(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  /// `id` is above all that were added.
  void add(model::BodyId id, std::string_view body);
  void forget(model::BodyId id);
  void clear();
  [[nodiscard]] std::optional<std::string_view> find(model::BodyId id) const;

 private:
  std::size_t max_bytes_;
  std::size_t bytes_ = 0;
  model::BodyId first_id_ = 0;
  std::deque<std::string> bodies_;  ///< by id from first_id_; empty where none is held
};

}  // namespace bida::store
