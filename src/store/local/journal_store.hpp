#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "protocol/limits.hpp"
#include "store/local/bodies.hpp"
#include "store/local/disk.hpp"
#include "store/local/index.hpp"
#include "store/local/packs.hpp"
#include "store/local/queues.hpp"
#include "store/store.hpp"

namespace bida::store {

/// The store of a single machine. A commit is one record in a journal; tables follow at checkpoints, in the
/// background. Nothing changes between two calls, so it is its own Source. docs/storage.md describes the layout.
class JournalStore final : public Store, public Source {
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

  void transact(const Decide& decide) override;
  void read(const Readings& readings) override;
  std::uint64_t queue_length(const Table& queue, std::string_view owner) override {
    return queues_.length(queue, owner);
  }
  std::optional<std::string> pass_damage(const Table& table, std::string_view after) override;
  void recover() override;
  bool purge_erased() override;

  std::optional<std::string_view> get(const Table& table, std::string_view owner, std::string_view item) override;
  void scan(const Table& table, const Range& range, const Visitor& visit) override;
  std::uint64_t next_number() override { return ++last_number_; }
  std::string_view hash_key() override { return hash_key_; }

  /// The row of a log as it was inserted, whether or not another has been put in its place.
  std::optional<std::string_view> get_inserted(const Table& log, std::string_view owner, std::string_view item);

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
  void write(Edits& edits);
  // journal_store_read.cpp
  void scan_log_with_puts(const Table& log, const Range& range, const Visitor& visit);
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
  Index index_;
  Bodies bodies_{index_};
  Packs packs_{index_};
  Queues queues_{index_};
  Edits edits_;
  Change open_log_;  ///< during a commit, the change that has opened the latest log
  std::string inserted_value_;
  std::string hash_key_;
  std::uint64_t last_number_ = 0;
  std::uint64_t next_record_ = 0;
  std::optional<PurgeRound> purging_;
};

}  // namespace bida::store
