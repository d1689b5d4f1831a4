#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "store/changes.hpp"
#include "store/failure.hpp"
#include "store/source.hpp"

namespace bida::store {

/// Hears how far the upgrade of an older release's data has come.
using UpgradeLog = std::function<void(std::string_view line)>;

/// Independent pieces of work that only read.
struct Readings {
  std::size_t count = 1;
  /// Does the piece with that index. It may be called again for the same one, and the last call counts.
  std::function<void(Source&, std::size_t index)> run;
  /// Each piece reads so much, as a query does, that a few of them are worth a thread of their own.
  bool are_heavy = false;
  /// False has each row fetched as it is read, so that a Damaged is thrown from within the piece that needs the row.
  bool may_rehearse = true;
  /// Says of a piece that the rows as this store's latest commit left them are recent enough for it. It may be empty.
  std::function<bool(std::size_t index)> latest_commit_will_do;
};

/// Where the truth is kept. One thread calls it at a time. A store that only one process uses needs no more than the
/// pure virtual functions.
class Store {
 public:
  using Decide = std::function<Changes(Source&)>;

  virtual ~Store() = default;

  /// Commits what `decide` makes of the store. The rows that it has read stay as they were until then. It may be called
  /// more than once, and the last call counts. Once this returns, the changes are durable, and so is all that the last
  /// call has read. After a Failure the outcome is unknown: all of it or none is there.
  virtual void transact(const Decide& decide) = 0;

  /// Runs the readings, perhaps on several threads at once. Each sees one moment. What they have seen is known to be
  /// durable only once this returns.
  virtual void read(const Readings& readings) = 0;

  /// read(), for one piece of work.
  void read_once(const std::function<void(Source&)>& reading) {
    read({.run = [&](Source& source, std::size_t /*index*/) { reading(source); }});
  }

  /// How many rows an owner has in a numbered queue. A store may stop counting at a million.
  virtual std::uint64_t queue_length(const Table& queue, std::string_view owner) = 0;

  /// Tries to become the one process that works on `queue`. The claim may lapse if no call is made for some seconds,
  /// and the next call then fails.
  virtual bool claim(const Table& /*queue*/) { return true; }

  /// For when the first row after `after`, in a table without owners, is damaged: gives a higher `after`, from which
  /// the rows beyond the damage can be listed. It gives nothing if it finds none.
  virtual std::optional<std::string> pass_damage(const Table& /*table*/, std::string_view /*after*/) {
    return std::nullopt;
  }

  /// Throws Failure unless commits work. It is for noticing, while there is nothing to do, that the store has gone.
  virtual void check() {}

  /// Forgets everything held in memory and starts again from what is durable, which may be an older copy. It returns
  /// only if commits work again.
  virtual void recover() = 0;

  /// Takes a step towards removing overwritten blobs from the disk itself, without waiting for it. Call it again soon
  /// while it says that there is more to do.
  virtual bool purge_erased() { return false; }
};

}  // namespace bida::store
