#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "model/changes.hpp"
#include "model/source.hpp"
#include "model/touches.hpp"

namespace bida::store {

/// The store could not do what it was asked. After one, nothing read from it earlier may be trusted, and only
/// Store::recover() may be called. The message holds no users' text.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Stored data that the call needed cannot be read: it fails its checksum, say, or its sector is unreadable. Unlike
/// other failures, this one says nothing about the rest of the store. The call has committed nothing, and the store
/// takes further calls without Store::recover(). Only the Source of the transact() or read() that it came from may be
/// unusable.
class Damaged : public Failure {
 public:
  Damaged(std::string file, const std::string& message) : Failure(message), file_(std::move(file)) {}

  /// The name of the file that holds the damage. It is empty if the store cannot tell.
  [[nodiscard]] const std::string& file() const { return file_; }

 private:
  std::string file_;
};

/// What one of the readings in Store::read() is going to ask for. Like model::Touches, it only saves time.
struct Want {
  enum class Kind : std::uint8_t {
    user,       ///< the user's record
    events,     ///< also up to `count` events after `after_pos`
    unsettled,  ///< like `events`, but only those above User::acked_pos
    query,      ///< also much else: worth a connection of its own
  };

  Kind kind = Kind::user;
  std::string_view user;
  std::uint64_t after_pos = 0;
  std::uint64_t count = 0;
  /// The user as this store's latest commit left them is recent enough, should that commit have changed them.
  bool latest_commit_will_do = false;
};

/// Where the truth is kept. One thread calls it at a time.
///
/// A store that only one engine uses needs no more than the pure virtual functions: between two calls nothing changes.
/// One that several engines share overrides the rest too.
class Store : public model::Source {
 public:
  using Decide = std::function<model::Changes(model::Source&)>;
  using WantOf = std::function<Want(std::size_t index)>;
  using Reading = std::function<void(model::Source&, std::size_t index)>;

  /// Commits what `decide` makes of the store, and gives it back. The records that it has read stay as they were until
  /// then. It may be called again, if an attempt has certainly been undone. Once this returns, all that the last
  /// attempt has read is durable too, even if it changed nothing.
  virtual model::Changes transact(const model::Touches& /*touches*/, const Decide& decide) {
    model::Changes changes = decide(*this);
    if (!changes.empty()) commit(changes);
    return changes;
  }

  /// Calls `reading` for each index below `count`, perhaps on several threads at once. Each call sees one moment. What
  /// it has seen is known to be durable only once this returns.
  virtual void read(std::size_t count, const WantOf& /*want_of*/, const Reading& reading) {
    for (std::size_t index = 0; index < count; ++index) reading(*this, index);
  }

  /// For when users(after, 1) has thrown Damaged: gives a higher `after`, from which the users beyond the damage can be
  /// listed. It gives nothing if it finds none.
  virtual std::optional<std::string> pass_damaged_users(std::string_view /*after*/) { return std::nullopt; }

  /// Throws Failure unless commits work. It is for noticing, while there is nothing to do, that the store has gone.
  virtual void check() {}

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
