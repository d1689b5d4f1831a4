#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "store/local/index_view.hpp"

namespace bida::store {

/// The view of the latest commit, durable or not, which takes the next commits in. Other threads read Snapshots.
class Index : public IndexView {
 public:
  /// The view of the latest durable commit. Any thread may make one, and should not keep it long: the next checkpoint
  /// waits for it.
  class Snapshot {
   public:
    explicit Snapshot(Index& index);
    Snapshot(const Snapshot&) = delete;
    Snapshot& operator=(const Snapshot&) = delete;
    ~Snapshot();

    IndexView& view() { return view_; }

   private:
    struct Readers;

    std::shared_ptr<Readers> readers_;
    IndexView view_;

    friend class Index;
  };

  /// A memtable is full at a weight of `memtable_bytes`.
  Index(Disk& disk, std::uint64_t memtable_bytes);

  /// Takes in the record of the next commit, and gives a copy that lasts until the second checkpoint from now.
  std::string_view add_commit(std::string_view record);
  /// Takes in a record as a part of the latest commit. No snapshot may read its rows.
  void amend(std::string_view record);
  [[nodiscard]] Mark mark() const { return mark_; }
  /// From any thread.
  void note_durable(Mark mark);

  [[nodiscard]] bool checkpoint_due() const;
  /// Waits for the last checkpoint, and starts one of all that has been taken in since, which must be durable.
  void start_checkpoint(OldJournal old_journal);
  /// No checkpoint may be under way, and there may be no snapshot.
  void forget();

 private:
  [[nodiscard]] std::shared_ptr<Memtable> new_memtable() const;

  std::uint64_t memtable_bytes_;
  std::shared_ptr<Snapshot::Readers> readers_;
};

}  // namespace bida::store
