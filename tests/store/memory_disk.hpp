#pragma once

#include <array>
#include <map>
#include <vector>

#include "store/local/disk.hpp"
#include "store/store.hpp"

namespace bida::test {

/// A Disk in memory, whose keys a test can look at and set.
class MemoryDisk final : public store::Disk, private store::TableWriter {
 public:
  using Rows = std::map<std::string, std::string, std::less<>>;

  Rows& rows(store::Space space) { return spaces_.at(static_cast<std::size_t>(space)); }

  std::map<std::uint64_t, std::string> journal;
  bool appends_fail = false;
  bool reads_fail = false;
  bool purges_fail = false;
  int purges = 0;
  std::uint64_t rows_read = 0;

  static constexpr std::string_view damaged_file = "000007.sst";

  /// As with a damaged block, every read fails that needs a key from `first` to `last`, whether or not it is there.
  void damage(store::Space space, std::string first, std::string last) {
    damaged_.push_back({space, std::move(first), std::move(last)});
  }
  void repair() { damaged_.clear(); }

  void open() override {}

  std::optional<std::string_view> get(store::Space space, std::string_view key) override {
    read(space, key, key);
    const auto row = rows(space).find(key);
    if (row == rows(space).end()) return std::nullopt;
    return row->second;
  }

  void scan(store::Space space, std::string_view first, std::string_view end, const store::Visitor& visit) override {
    for (auto row = rows(space).lower_bound(first); row != rows(space).end() && row->first < end; ++row) {
      read(space, first, row->first);
      if (!visit(row->first, row->second)) return;
    }
  }

  void open_journal(std::uint64_t first, const Replay& visit) override {
    for (; first != 0 && journal.contains(first); ++first) visit(journal[first]);
  }

  void append(std::uint64_t number, std::string_view record) override {
    if (appends_fail) throw store::Failure("the disk is full");
    journal[number] = record;
  }

  void start_checkpoint(Checkpoint checkpoint, store::OldJournal) override {
    next_spaces_ = spaces_;
    checkpoint(*this);
    spaces_.swap(next_spaces_);
    journal.clear();
  }

  bool checkpoint_done() override { return true; }
  void await_checkpoint() override {}
  void start_purge(std::string, std::string) override { ++purges; }
  store::PurgeState purge_state() override {
    return purges_fail ? store::PurgeState::incomplete : store::PurgeState::complete;
  }

 private:
  struct Range {
    store::Space space;
    std::string first;
    std::string last;
  };

  void read(store::Space space, std::string_view first, std::string_view last) {
    ++rows_read;
    if (reads_fail) throw store::Failure("too many open files");
    for (const Range& range : damaged_) {
      if (range.space != space || range.last < first || range.first > last) continue;
      throw store::Damaged(std::string(damaged_file), "a block fails its checksum");
    }
  }

  void begin_table(store::Space space) override { table_ = &next_spaces_.at(static_cast<std::size_t>(space)); }

  void write(std::string_view key, std::optional<std::string_view> value) override {
    if (value) {
      (*table_)[std::string(key)] = *value;
    } else {
      table_->erase(std::string(key));
    }
  }

  std::array<Rows, 2> spaces_;
  std::array<Rows, 2> next_spaces_;
  Rows* table_ = nullptr;
  std::vector<Range> damaged_;
};

}  // namespace bida::test
