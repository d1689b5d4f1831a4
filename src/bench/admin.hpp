#pragma once

#include <functional>
#include <memory>

#include "bench/device.hpp"
#include "bench/workloads.hpp"

namespace bida::bench {

/// Stores what a workload needs, with an admin's token. Each call returns once all of its requests are answered.
class Admin {
 public:
  /// The connections are dealt out among the nodes. Requests keep their order only if there is one.
  explicit Admin(const Target& target, std::size_t connections = 1);
  ~Admin();

  /// Sends `count` requests, whose fields `make` gives. A refusal is thrown, unless its code is `accepted_error`.
  /// Gives the number of those.
  std::size_t run(std::size_t count, const std::function<std::string(std::size_t)>& make,
                  std::string_view accepted_error = "");
  /// The same for one request. Gives false if it was refused with `accepted_error`.
  bool ask(const std::string& fields, std::string_view accepted_error = "");
  /// Adds the target's users from `first` to before `end` to a group.
  void enrol(const std::string& group, std::size_t first, std::size_t end);
  /// Calls `fill`, unless an earlier run has stored a whole fill of that `shape` under the target's prefix. Returns
  /// whether it did. It throws if the prefix has any other fill, and names `flags` as what decides the shape.
  bool fill_once(const std::string& shape, std::string_view flags, const std::function<void()>& fill);

 private:
  class Connection;

  Target target_;
  Loop loop_;
  std::vector<std::unique_ptr<Connection>> connections_;
  std::string_view accepted_error_;
  std::size_t answered_ = 0;
  std::size_t refused_ = 0;
};

/// The figures of a fill that has just ended.
Report fill_report(std::uint64_t messages, Clock::time_point began);

}  // namespace bida::bench
