#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/store.hpp"

namespace bida::store {

/// Keys are ordered within a space. Each has its own pattern of writes, so each gets its own files.
enum class Space : std::uint8_t { index, bodies };

/// Takes a checkpoint's keys.
class TableWriter {
 public:
  virtual ~TableWriter() = default;

  /// The keys of one space ascend, from table to table too.
  virtual void begin_table(Space space) = 0;
  /// No value erases the key.
  virtual void write(std::string_view key, std::optional<std::string_view> value) = 0;
};

/// Whether a checkpoint leaves the bytes of the records before it in the journal's files, to be overwritten in time.
enum class OldJournal : std::uint8_t { left, wiped };

enum class PurgeState : std::uint8_t {
  running,
  complete,
  incomplete,  ///< it has met damage or found no room, which harms nothing else
};

/// What is known of a key without reading a file.
struct Peeked {
  bool is_known = false;
  std::optional<std::string_view> value;
};

/// The one seam between the journal store and the disk: a journal of numbered records, and tables of ordered keys that
/// change only by checkpoints. Tests put faults here. Any call may throw Failure, but only get() and scan() throw
/// Damaged.
///
/// One thread owns it. Any thread may call get(), peek(), scan() and note_damage(), except during open(), and none gets
/// a key while a checkpoint writes it. One other thread may append(), except during open() and start_checkpoint().
class Disk {
 public:
  using Replay = std::function<void(std::string_view record)>;
  using Checkpoint = std::function<void(TableWriter&)>;

  virtual ~Disk() = default;

  /// Opens the tables, or closes everything and opens them again. What they then hold is durable.
  virtual void open() = 0;
  /// Valid until the calling thread's next get() or peek().
  virtual std::optional<std::string_view> get(Space space, std::string_view key) = 0;
  /// get() for a key of the index, if that takes no look at a file.
  virtual Peeked peek(std::string_view /*key*/) { return {}; }
  /// Whether get() has lately had to wait for the device so often that prefetch() is worth its cost.
  virtual bool is_cold() { return false; }
  /// Reads these keys of the index at the same time, so that get() then finds them in memory. It throws no Damaged.
  /// Like get(), it is given no key that a running checkpoint writes.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): a disk that does prefetch sorts them.
  virtual void prefetch(std::vector<std::string> /*keys*/) {}
  /// Visits the keys from `first` up to but not including `end`, ascending. A Checkpoint may call it too.
  virtual void scan(Space space, std::string_view first, std::string_view end, const Visitor& visit) = 0;
  /// Hears of a Damaged from scan() that its caller has passed over, so that the operator still learns of it.
  virtual void note_damage(const Damaged& /*damage*/) {}

  /// Visits the records from the number `first` on; 0 starts a new store's journal. The last may not be durable, so a
  /// checkpoint of them must be done before they are relied on, and before the next append().
  virtual void open_journal(std::uint64_t first, const Replay& visit) = 0;
  /// Returns once it is durable. Its number is the next.
  virtual void append(std::uint64_t number, std::string_view record) = 0;

  /// Runs `checkpoint` in the background, and adds what it writes to the tables, all at once and durably. It must cover
  /// every record so far, since they are then dropped. The last one must have been awaited.
  virtual void start_checkpoint(Checkpoint checkpoint, OldJournal old_journal) = 0;
  /// Whether await_checkpoint() would return at once.
  virtual bool checkpoint_done() = 0;
  virtual void await_checkpoint() = 0;

  /// Whether a checkpoint that no commit needs would leave the commits enough room.
  virtual bool has_room_to_purge() { return true; }
  /// Starts rewriting, in the background, every file that may hold an overwritten value of these bodies.
  virtual void start_purge(std::string first_key, std::string last_key) = 0;
  /// Of the purge that was started. Once that has ended, it may not be asked again.
  virtual PurgeState purge_state() = 0;
};

}  // namespace bida::store
