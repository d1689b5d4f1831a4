#pragma once

#include <list>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/calls.hpp"

namespace bida::hooks {

/// A line of connections for each key, in which the first few have their turn. A connection is in one line at most.
class Turns {
 public:
  using Waiting = std::list<model::ConnectionId>;

  explicit Turns(std::size_t at_once) : at_once_(at_once) {}

  void join(const std::string& key, model::ConnectionId id) {
    Line& line = lines_[key];
    if (line.first.size() < at_once_) return line.first.push_back(id);
    places_.emplace(id, line.waiting.insert(line.waiting.end(), id));
  }

  /// Of a connection that has joined.
  [[nodiscard]] bool has_turn(model::ConnectionId id) const { return !places_.contains(id); }

  /// Those that have no turn yet.
  [[nodiscard]] Waiting waiting(const std::string& key) const {
    const auto line = lines_.find(key);
    return line == lines_.end() ? Waiting() : line->second.waiting;
  }

  /// Leaves the line, if it is in it. Gives the connection that got its turn by that.
  std::optional<model::ConnectionId> leave(const std::string& key, model::ConnectionId id) {
    const auto found = lines_.find(key);
    if (found == lines_.end()) return std::nullopt;
    Line& line = found->second;
    if (!has_turn(id)) {
      stop_waiting(line, id);
    } else if (std::erase(line.first, id) > 0 && !line.waiting.empty()) {
      line.first.push_back(line.waiting.front());
      stop_waiting(line, line.first.back());
      return line.first.back();
    }
    if (line.first.empty()) lines_.erase(found);
    return std::nullopt;
  }

 private:
  struct Line {
    std::vector<model::ConnectionId> first;
    Waiting waiting;
  };

  void stop_waiting(Line& line, model::ConnectionId id) { line.waiting.erase(places_.extract(id).mapped()); }

  std::size_t at_once_;
  std::unordered_map<std::string, Line> lines_;
  /// Every connection of a node may be in one line, so leaving it must take no search.
  std::unordered_map<model::ConnectionId, Waiting::iterator> places_;
};

}  // namespace bida::hooks
