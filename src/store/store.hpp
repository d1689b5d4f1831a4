#pragma once

#include <stdexcept>

#include "model/changes.hpp"
#include "model/source.hpp"

namespace bida::store {

/// The store could not do what it was asked. After one, nothing read from it earlier may be trusted, and only
/// Store::recover() may be called. The message holds no users' text.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Where the truth is kept. One thread calls it at a time.
class Store : public model::Source {
 public:
  /// Returns once all of `changes` is durable. After a Failure the outcome is unknown: all of it or none is there.
  virtual void commit(const model::Changes& changes) = 0;

  /// Forgets everything held in memory and starts again from what is durable, which may be an older copy. It returns
  /// only if commits work again.
  virtual void recover() = 0;

  /// Takes a step towards removing erased bodies from the disk itself, without waiting for it. Call it again soon while
  /// it says that there is more to do.
  virtual bool purge_erased() = 0;
};

}  // namespace bida::store
