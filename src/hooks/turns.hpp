#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/calls.hpp"

namespace bida::hooks {

/// A line of connections for each key, in which the first few have their turn.
class Turns {
 public:
  explicit Turns(std::size_t at_once) : at_once_(at_once) {}

  void join(const std::string& key, model::ConnectionId id) { lines_[key].push_back(id); }

  /// Of a connection that has joined.
  [[nodiscard]] bool has_turn(const std::string& key, model::ConnectionId id) const {
    const std::vector<model::ConnectionId>& line = lines_.at(key);
    const auto end = line.begin() + static_cast<std::ptrdiff_t>(std::min(line.size(), at_once_));
    return std::find(line.begin(), end, id) != end;
  }

  [[nodiscard]] bool all_taken(const std::string& key) const {
    const auto line = lines_.find(key);
    return line != lines_.end() && line->second.size() >= at_once_;
  }

  /// Leaves the line, if it is in it. Gives the connection that may have got its turn by that.
  std::optional<model::ConnectionId> leave(const std::string& key, model::ConnectionId id) {
    const auto found = lines_.find(key);
    if (found == lines_.end() || std::erase(found->second, id) == 0) return std::nullopt;
    if (found->second.size() >= at_once_) return found->second[at_once_ - 1];
    if (found->second.empty()) lines_.erase(found);
    return std::nullopt;
  }

 private:
  std::size_t at_once_;
  std::unordered_map<std::string, std::vector<model::ConnectionId>> lines_;
};

}  // namespace bida::hooks
