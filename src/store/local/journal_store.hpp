#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "protocol/limits.hpp"
#include "store/local/disk.hpp"
#include "store/local/index.hpp"
#include "store/local/journal.hpp"
#include "store/local/queues.hpp"
#include "store/local/table_reader.hpp"
#include "store/store.hpp"

namespace bida::store {

/// Lets a JournalStore make its index before the reader of that index.
struct WithIndex {
  Index latest;
};

/// The store of a single machine. A commit goes into a journal; tables follow at checkpoints, in the background. It is
/// its own Source, of all that has been staged. docs/storage.md describes the layout.
class JournalStore final : public Store, private WithIndex, public TableReader {
 public:
  static constexpr std::uint64_t format_version = 2;

  struct Options {
    /// Random bytes. A store that is made now keeps them as its hash key.
    std::string new_hash_key;
    /// Twice this bounds the journal: on the disk, in memory, and as work for a start.
    std::uint64_t checkpoint_bytes = 32 * protocol::mib;
    /// How many rows one commit of an upgrade goes through.
    std::size_t rows_per_upgrade_step = 4096;
    UpgradeLog log_upgrade;
  };

  /// Opens the disk, and upgrades what an older release has stored. Throws Failure if it is damaged or of a newer
  /// format.
  JournalStore(Disk& disk, Options options);

  /// Returns once all of `changes` is durable. After a Failure the outcome is unknown: all of it or none is there.
  void commit(const Changes& changes);
  /// Starts bringing the tables up to the last commit.
  void start_checkpoint(OldJournal old_journal = OldJournal::left);

  Mark stage(const Decide& decide) override;
  [[nodiscard]] bool has_room() const override;
  Mark sync() override { return journal_.sync(); }
  void read(const Readings& readings) override;
  bool read_from_memory(const Reading& reading) override;
  std::uint64_t queue_length(const Table& queue, std::string_view owner) override {
    return queues_.length(queue, owner);
  }
  std::optional<std::string> pass_damage(const Table& table, std::string_view after) override;
  void recover() override;
  bool purge_erased() override;

  std::uint64_t next_number() override { return ++last_number_; }
  std::string_view hash_key() override { return hash_key_; }

 private:
  /// One pass over the runs of bodies in which some were erased.
  struct PurgeRound {
    std::uint64_t last_number = 0;     ///< it covers the erasures whose marks are at most this
    std::optional<std::uint64_t> run;  ///< nothing while its checkpoint is under way
  };

  // journal_store.cpp
  void begin_new_store();
  void load_meta_rows(std::uint64_t version);
  std::uint64_t stored_number(std::string_view key);
  void edit(const Changes& changes);
  void edit_log(const Change& change);
  void stage_changes(const Changes& changes);
  void stage_edits(Edits& edits);
  /// Stages and syncs them.
  void write(Edits& edits);
  // journal_store_read.cpp
  /// False if the reading has not come to its end with all that it has read.
  bool try_with(IndexView::AtFile at_file, const Reading& reading);
  Changes decide_with_prefetch(const Decide& decide);
  void scan_queue(const Table& queue, const Range& range, const Visitor& visit) override;
  // journal_store_purge.cpp
  void mark_erased(const Bodies::Erased& erased);
  std::optional<std::uint64_t> first_erased_run(std::uint64_t from);
  void unmark_erased(std::uint64_t run);
  // migrations.cpp
  /// What the row `upgrade_key` starts as, in a store of that version. It is empty once there is nothing to do.
  static std::string upgrade_from(std::uint64_t version);
  void finish_upgrade();

  Disk& disk_;
  Options options_;
  Index& index_ = latest;
  Journal journal_{disk_, index_};
  Queues queues_{index_};
  Edits edits_;
  Change open_log_;  ///< during a commit, the change that has opened the latest log
  std::string hash_key_;
  std::uint64_t last_number_ = 0;
  std::optional<PurgeRound> purging_;
};

}  // namespace bida::store
