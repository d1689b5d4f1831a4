#pragma once

#include <map>
#include <set>

#include "store/local/disk.hpp"
#include "world/world.hpp"

namespace bida::sim {

/// The server's disk. A commit or a checkpoint is all or nothing, but may fail or crash on either side of becoming
/// durable.
class MemoryDisk final : public store::Disk, private store::TableWriter {
 public:
  struct Contents {
    std::array<std::map<std::string, std::string, std::less<>>, 2> spaces;
    std::map<std::uint64_t, std::string> journal;
  };

  explicit MemoryDisk(World& world) : world_(world) {}

  void open() override;
  std::optional<std::string_view> get(store::Space space, std::string_view key) override;
  store::Peeked peek(std::string_view key) override;
  bool is_cold() override { return world_.dice.chance(0.5); }
  void prefetch(std::vector<std::string> keys) override;
  void scan(store::Space space, std::string_view first, std::string_view end, const store::Visitor& visit) override;
  void open_journal(std::uint64_t first, const Replay& visit) override;
  void append(std::uint64_t number, std::string_view record) override;
  void start_checkpoint(Checkpoint checkpoint, store::OldJournal old_journal) override;
  bool checkpoint_done() override { return !checkpoint_ || world_.dice.chance(0.3); }
  void await_checkpoint() override;
  void start_purge(std::string /*first_key*/, std::string /*last_key*/) override {}
  store::PurgeState purge_state() override {
    return world_.dice.chance(0.5) ? store::PurgeState::complete : store::PurgeState::running;
  }

  void fill_until(Millis time) { full_until_ = time; }

  Contents contents;
  /// Is called when a record has become durable, whatever the store is then told.
  std::function<void()> on_append;

 private:
  struct Staged {
    store::Space space;
    std::string key;
    std::optional<std::string> value;
  };

  auto& keys_of(store::Space space) { return contents.spaces.at(static_cast<std::size_t>(space)); }
  void before_read();
  void before_sync();
  void after_sync();
  void begin_table(store::Space space) override { table_space_ = space; }
  void write(std::string_view key, std::optional<std::string_view> value) override;

  World& world_;
  Checkpoint checkpoint_;  ///< the one under way
  std::uint64_t last_covered_ = 0;
  store::Space table_space_ = store::Space::index;
  std::vector<Staged> staged_;
  std::set<std::string, std::less<>> cached_keys_;
  bool append_has_failed_ = false;  ///< since open()
  Millis full_until_ = 0;
};

}  // namespace bida::sim
