#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <set>

#include "store/local/journal_store.hpp"
#include "store/simulated_files.hpp"
#include "store/workload.hpp"

namespace bida::test {

/// 0, unless the program was given --gtest_random_seed.
std::uint64_t chosen_seed();

/// The real store on simulated files, with checkpoints so small that a few commits reach them.
class SimulatedStore {
 public:
  explicit SimulatedStore(const FolderImage& image = {}, std::uint64_t checkpoint_bytes = 12 * protocol::kib);

  SimulatedFiles& files() { return files_; }
  /// For the next time that it is opened after stop().
  store::JournalStore::Options& options() { return options_; }
  /// Only while it is open.
  store::Disk& disk() { return *disk_; }
  /// Opens it the first time. Throws store::Failure.
  store::JournalStore& store();
  /// Opens it, or opens it again. Throws store::Failure.
  void restart();
  /// Ends its threads and closes its files.
  void stop();

  // What the disk has reported, over all openings.
  [[nodiscard]] std::set<std::string> damaged_files() const;
  [[nodiscard]] bool compaction_fails() const { return compaction_fails_; }

 private:
  mutable std::mutex mutex_;
  std::set<std::string> damaged_files_;
  std::atomic<bool> compaction_fails_ = false;
  SimulatedFiles files_;
  store::JournalStore::Options options_;
  std::unique_ptr<store::Disk> disk_;
  std::optional<store::JournalStore> store_;
};

/// Commits to a store, and remembers what it held after each commit.
class History {
 public:
  /// A store may hold the state after either number of commits. They differ while a commit is under way.
  struct Bounds {
    std::size_t confirmed = 0;
    std::size_t begun = 0;
  };

  explicit History(std::uint64_t seed) : workload_(seed) {}

  void commit(store::JournalStore& store, int commits = 1);
  /// Any thread may ask.
  [[nodiscard]] Bounds bounds() const { return {confirmed_, begun_}; }
  /// Empty if `store` holds exactly what a state within `bounds` does.
  [[nodiscard]] std::string difference(store::Store& store, Bounds bounds) const;
  /// After a failed commit: goes on from the outcome that `store` shows.
  void settle(store::Store& store);
  [[nodiscard]] const ModelStore& after(std::size_t commits) const { return states_.at(commits); }

 private:
  Workload workload_;
  std::deque<ModelStore> states_{1};
  std::atomic<std::size_t> confirmed_ = 0;
  std::atomic<std::size_t> begun_ = 0;
};

struct Phase {
  std::string name;
  std::function<void(SimulatedStore&, History&)> run;
};

/// All that a store does to its files, from being made: commits with checkpoints and retention, purges, and
/// starts with a journal to read. A phase that failed can be run again.
const std::vector<Phase>& life_of_a_store();

/// Such as `write .sst`.
std::string describe(Step step, const std::string& file_name);

}  // namespace bida::test
