#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <deque>
#include <string>
#include <unordered_map>

#include "model/time.hpp"

namespace bida::engine {

/// Users' acknowledgements that have not yet become receipts, in the order in which they fall due. Each user's are
/// gathered from their own first one on.
class GatheredAcks {
 public:
  struct Entry {
    std::string user;
    std::uint64_t pos = 0;  ///< the highest
    model::Instant due;
  };
  /// Users fall due `spacing` apart, as long as that keeps their wait within its bounds. A receipt is acknowledged
  /// too, so users who once fell due together would otherwise stay together, and hold up commits in ever larger crowds.
  struct Pace {
    std::chrono::milliseconds shortest_wait{};
    std::chrono::milliseconds longest_wait{};
    std::chrono::milliseconds spacing{};
  };

  explicit GatheredAcks(Pace pace) : pace_(pace) {}

  void add(const std::string& user, std::uint64_t pos, model::Instant now) {
    Entry*& entry = by_user_[user];
    if (entry == nullptr) {
      const model::Instant turn = empty() ? now : line_.back().due + pace_.spacing;
      const model::Instant due = std::clamp(turn, now + pace_.shortest_wait, now + pace_.longest_wait);
      entry = &line_.emplace_back(Entry{user, 0, due});
    }
    entry->pos = std::max(entry->pos, pos);
  }

  void drop_first() {
    by_user_.erase(line_.front().user);
    line_.pop_front();
  }

  void clear() {
    by_user_.clear();
    line_.clear();
  }

  [[nodiscard]] const std::deque<Entry>& line() const { return line_; }
  [[nodiscard]] bool empty() const { return line_.empty(); }

 private:
  Pace pace_;
  std::deque<Entry> line_;
  std::unordered_map<std::string, Entry*> by_user_;
};

}  // namespace bida::engine
