#pragma once

#include <memory>
#include <string>
#include <vector>

#include "bench/workloads.hpp"

namespace bida::protocol {
class Json;
}

namespace bida::bench {

/// Searches in users' names, one request at a time, and on each node in turn.
class Searcher {
 public:
  static constexpr std::size_t page_results = 20;

  struct Outcome {
    std::vector<std::string> texts;
    std::size_t requests = 0;
    Clock::duration time{};
  };

  explicit Searcher(const Target& target);
  ~Searcher();

  /// Follows `next` until it has a full page or the end. While the index is behind it starts over, and only the last
  /// try counts.
  Outcome search(const std::string& user, const std::string& text);

 private:
  class Connection;

  protocol::Json ask(const std::string& fields);

  Loop loop_;
  std::vector<std::unique_ptr<Connection>> connections_;
  std::size_t asked_ = 0;
};

}  // namespace bida::bench
