#pragma once

#include <functional>
#include <utility>

namespace bida::files {

/// Runs `undo` at the end of its scope, unless the work has been kept. `undo` must not throw.
class Rollback {
 public:
  explicit Rollback(std::function<void()> undo) : undo_(std::move(undo)) {}
  Rollback(const Rollback&) = delete;
  Rollback& operator=(const Rollback&) = delete;
  ~Rollback() {
    if (undo_) undo_();
  }

  void keep() { undo_ = nullptr; }

 private:
  std::function<void()> undo_;
};

}  // namespace bida::files
