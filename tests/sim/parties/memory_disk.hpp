#pragma once

#include <map>

#include "store/journal/disk.hpp"
#include "world/world.hpp"

namespace bida::sim {

/// The server's disk. A commit is all or nothing, but may fail or crash on either side of becoming durable.
class MemoryDisk final : public store::Disk {
 public:
  using Contents = std::array<std::map<std::string, std::string, std::less<>>, 3>;

  explicit MemoryDisk(World& world) : world_(world) {}

  void open() override { staged_.clear(); }
  std::optional<std::string_view> get(store::Space space, std::string_view key) override;
  void scan(store::Space space, std::string_view first, std::string_view end, const store::Visitor& visit) override;
  void put(store::Space space, std::string_view key, std::string_view value) override;
  void erase(store::Space space, std::string_view key) override;
  void commit() override;
  void start_purge(std::string /*first_key*/, std::string /*last_key*/) override {}
  bool purge_done() override { return world_.dice.chance(0.5); }

  /// How many commits have become durable.
  [[nodiscard]] std::uint64_t commits() const { return commits_; }
  void fill_until(Millis time) { full_until_ = time; }

  Contents contents;

 private:
  struct Staged {
    store::Space space;
    std::string key;
    std::optional<std::string> value;
  };

  auto& keys_of(store::Space space) { return contents.at(static_cast<std::size_t>(space)); }
  void before_read();

  World& world_;
  std::vector<Staged> staged_;
  std::uint64_t commits_ = 0;
  Millis full_until_ = 0;
};

}  // namespace bida::sim
