#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bida::store {

/// Rows of the index by their keys, and keys that have no row, in a bounded amount of memory. When it is full, what has
/// not been found lately gives way. Any thread may call it.
///
/// A row takes its key and value in one allocation, and a slot of 16 bytes in a hash table.
class RecordCache {
 public:
  /// Nothing stands for a key that has no row.
  using Value = std::optional<std::string_view>;

  enum class Found : std::uint8_t {
    row,
    no_row,
    unknown,
    never_stored,  ///< it has not been given this key since clear(), and so has not forgotten it either
  };

  /// A key and value that are longer together are not kept, since they would push many others out.
  static constexpr std::size_t largest_row_bytes = 4096;

  explicit RecordCache(std::uint64_t capacity_bytes);

  /// With Found::row, it has copied the row to `value`.
  Found find(std::string_view key, std::string& value);
  void put(std::string_view key, Value value);
  /// put(), if it holds that key.
  void update(std::string_view key, Value value);
  /// Adds a row that may be older than a put() since clear(), and so never takes the place of one. It pushes nothing
  /// out. False if there is no room, or if it may have forgotten such a put().
  bool preload(std::string_view key, std::string_view value);
  void clear();

  [[nodiscard]] std::uint64_t bytes() const;

 private:
  struct Slot {
    std::unique_ptr<char[]> bytes;  ///< the key and then the value; null in a free slot
    std::uint32_t hash = 0;
    std::uint32_t key_bytes : 13 = 0;
    std::uint32_t value_bytes : 13 = 0;
    Found found : 2 = Found::row;
    bool is_used : 1 = false;  ///< since the search for a row to evict last came by

    [[nodiscard]] std::string_view key() const { return {bytes.get(), key_bytes}; }
    [[nodiscard]] std::size_t allocated() const;
  };

  /// A hash table with linear probing, for a share of the keys.
  struct Shard {
    /// The slot with that key, or the free one where it belongs.
    Slot& slot_of(std::uint32_t hash, std::string_view key);
    [[nodiscard]] std::size_t home_of(std::uint32_t hash) const;
    [[nodiscard]] std::uint64_t bytes() const { return row_bytes + slots.size() * sizeof(Slot); }
    [[nodiscard]] bool is_crowded() const;
    void store(Slot& slot, std::uint32_t hash, std::string_view key, Value value);
    /// Grows the table or evicts, until it is within `capacity` and not crowded.
    void settle(std::uint64_t capacity);
    void grow(std::size_t slot_count);
    void evict_one();
    void erase(std::size_t place);

    mutable std::mutex mutex;
    std::vector<Slot> slots;
    std::size_t count = 0;
    std::uint64_t row_bytes = 0;
    std::size_t hand = 0;
    bool has_forgotten = false;
  };

  /// So many that a table which grows holds its lock for only a moment.
  static constexpr std::size_t shard_count = 64;

  /// The key's shard, and its hash in there.
  std::pair<Shard&, std::uint32_t> locate(std::string_view key);

  std::uint64_t shard_capacity_;
  std::uint64_t seed_;
  std::array<Shard, shard_count> shards_;
};

}  // namespace bida::store
