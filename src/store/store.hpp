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

/// Numbers the commits that one Store has staged, from 1 up. A commit is durable only if all before it are.
using Mark = std::uint64_t;

/// Independent pieces of work that only read.
struct Readings {
  /// Says which of its connections a store across a network uses.
  enum class Place : std::uint8_t {
    any,
    background,  ///< they may take long, and leave one connection to the others
    owner,       ///< the store's own thread runs them, and must not wait for another's
  };

  std::size_t count = 1;
  /// Does the piece with that index. It may be called again for the same one, and the last call counts.
  std::function<void(Source&, std::size_t index)> run;
  /// False has each row fetched as it is read, so that a Damaged is thrown from within the piece that needs the row.
  bool may_rehearse = true;
  Place place = Place::any;
};

/// Where the truth is kept. One thread owns it. Other threads may call sync() and read() at any time but during
/// recover(). A store that only one process uses needs no more than the pure virtual functions.
class Store {
 public:
  using Decide = std::function<Changes(Source&)>;
  using Reading = std::function<void(Source&)>;

  virtual ~Store() = default;

  /// Makes a commit of what `decide` makes of the store, without waiting until that is durable. `decide` sees all that
  /// was staged before, and the rows that it has read stay as they were. (A store that processes share does that by
  /// locks. So there a sync() of the earlier commits must be on its way, and they may be missing from a queue or from a
  /// scan of a table without owners.) It may be called more than once, and the last
  /// call counts. The changes, and all that the last call has read, are durable once the mark that it gives is.
  virtual Mark stage(const Decide& decide) = 0;
  /// False while so much is staged that the owner should wait for a sync().
  [[nodiscard]] virtual bool has_room() const { return true; }
  /// Makes all that is staged durable, and gives its mark. After a Failure the outcome is unknown: each of those
  /// commits is there whole or not at all, and none is there without the ones before it.
  virtual Mark sync() = 0;

  /// Returns once the commit is durable.
  void transact(const Decide& decide) {
    stage(decide);
    sync();
  }

  /// Runs the readings on one moment, which is no earlier than the latest sync(). What they have seen is known to be
  /// durable once this returns. A Failure here harms no other call, unless their place is the owner's.
  virtual void read(const Readings& readings) = 0;

  /// read(), for one piece of work.
  void read_once(const Reading& reading) {
    read({.run = [&](Source& source, std::size_t /*index*/) { reading(source); }});
  }

  /// Runs `reading` on the rows as the latest stage() has left them, and gives up with false where it would have to
  /// wait for a disk or a network. It knows nothing of what other processes have committed since.
  virtual bool read_from_memory(const Reading& /*reading*/) { return false; }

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
