#include "store/local/record_cache.hpp"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <random>
#include <utility>

namespace bida::store {
namespace {

constexpr std::size_t first_slot_count = 8;
/// The bits that a slot has for a size.
constexpr std::uint32_t size_mask = 2 * RecordCache::largest_row_bytes - 1;
/// A prime, so that the hand comes by every slot. If it went from one slot to the next, those ahead of it would fill up
/// and make for long probes.
constexpr std::size_t hand_stride = 2'147'483'647;

/// What the allocator takes for that many: a multiple of 16, and above 128 one of four sizes in each doubling.
std::size_t size_class_of(std::size_t bytes) {
  const std::size_t step = std::max<std::size_t>(16, std::bit_floor(bytes) / 4);
  return (bytes / step + (bytes % step != 0 || bytes == 0 ? 1 : 0)) * step;
}

std::size_t grown(std::size_t slot_count) {
  return slot_count + slot_count / 2;
}

}  // namespace

std::size_t RecordCache::Slot::allocated() const {
  return bytes ? size_class_of(std::size_t{key_bytes} + value_bytes) : 0;
}

std::size_t RecordCache::Shard::home_of(std::uint32_t hash) const {
  return (std::uint64_t{hash} * slots.size()) >> 32U;
}

RecordCache::Slot& RecordCache::Shard::slot_of(std::uint32_t hash, std::string_view key) {
  std::size_t place = home_of(hash);
  while (slots[place].bytes && (slots[place].hash != hash || slots[place].key() != key)) {
    if (++place == slots.size()) place = 0;
  }
  return slots[place];
}

bool RecordCache::Shard::is_crowded() const {
  return 4 * count > 3 * slots.size();
}

void RecordCache::Shard::store(Slot& slot, std::uint32_t hash, std::string_view key, Value value) {
  if (key.size() > largest_row_bytes) {
    has_forgotten = true;
    return;
  }
  const bool fits = key.size() + value.value_or("").size() <= largest_row_bytes;
  const std::string_view kept = fits ? value.value_or("") : "";
  const std::size_t needed = size_class_of(key.size() + kept.size());
  if (const std::size_t had = slot.allocated(); had != needed) {
    slot.bytes = std::make_unique_for_overwrite<char[]>(needed);
    key.copy(slot.bytes.get(), key.size());
    row_bytes = row_bytes - had + needed;
    if (had == 0) ++count;
  }
  kept.copy(slot.bytes.get() + key.size(), kept.size());
  slot.hash = hash;
  slot.key_bytes = key.size() & size_mask;
  slot.value_bytes = kept.size() & size_mask;
  slot.found = value ? Found::row : Found::no_row;
  if (!fits) slot.found = Found::unknown;
}

void RecordCache::Shard::settle(std::uint64_t capacity) {
  if (is_crowded() && row_bytes + grown(slots.size()) * sizeof(Slot) <= capacity) grow(grown(slots.size()));
  while (count > 0 && (is_crowded() || bytes() > capacity)) evict_one();
}

void RecordCache::Shard::grow(std::size_t slot_count) {
  for (Slot& slot : std::exchange(slots, std::vector<Slot>(slot_count))) {
    if (!slot.bytes) continue;
    std::size_t place = home_of(slot.hash);
    while (slots[place].bytes) place = place + 1 == slot_count ? 0 : place + 1;
    slots[place] = std::move(slot);
  }
}

void RecordCache::Shard::evict_one() {
  for (;;) {
    hand = (hand + hand_stride) % slots.size();
    Slot& slot = slots[hand];
    if (slot.bytes && !slot.is_used) return erase(hand);
    slot.is_used = false;
  }
}

// A probe ends at a free slot, so each later row whose probe passes the gap moves into it.
void RecordCache::Shard::erase(std::size_t place) {
  has_forgotten = true;
  --count;
  row_bytes -= slots[place].allocated();
  const auto distance = [&](std::size_t from, std::size_t to) { return to + (to < from ? slots.size() : 0) - from; };
  std::size_t gap = place;
  for (;;) {
    if (++place == slots.size()) place = 0;
    if (!slots[place].bytes) break;
    if (distance(home_of(slots[place].hash), place) < distance(gap, place)) continue;
    slots[gap] = std::move(slots[place]);
    gap = place;
  }
  slots[gap] = Slot();
}

// Users choose keys, and without the seed could choose many with one hash.
RecordCache::RecordCache(std::uint64_t capacity_bytes)
    : shard_capacity_(capacity_bytes / shard_count), seed_(std::random_device()()) {
  clear();
}

std::pair<RecordCache::Shard&, std::uint32_t> RecordCache::locate(std::string_view key) {
  const std::uint64_t hash = XXH3_64bits_withSeed(key.data(), key.size(), seed_);
  return {shards_.at(hash % shard_count), static_cast<std::uint32_t>(hash >> 32U)};
}

RecordCache::Found RecordCache::find(std::string_view key, std::string& value) {
  const auto [shard, hash] = locate(key);
  const std::lock_guard lock(shard.mutex);
  Slot& slot = shard.slot_of(hash, key);
  if (!slot.bytes) return shard.has_forgotten ? Found::unknown : Found::never_stored;
  slot.is_used = true;
  value.assign(slot.bytes.get() + slot.key_bytes, slot.value_bytes);
  return slot.found;
}

void RecordCache::put(std::string_view key, Value value) {
  const auto [shard, hash] = locate(key);
  const std::lock_guard lock(shard.mutex);
  shard.store(shard.slot_of(hash, key), hash, key, value);
  shard.settle(shard_capacity_);
}

void RecordCache::update(std::string_view key, Value value) {
  const auto [shard, hash] = locate(key);
  const std::lock_guard lock(shard.mutex);
  Slot& slot = shard.slot_of(hash, key);
  if (!slot.bytes) return;
  shard.store(slot, hash, key, value);
  shard.settle(shard_capacity_);
}

bool RecordCache::preload(std::string_view key, std::string_view value) {
  const auto [shard, hash] = locate(key);
  const std::lock_guard lock(shard.mutex);
  Slot& slot = shard.slot_of(hash, key);
  if (slot.bytes) return true;
  const std::uint64_t most_bytes =
      shard.row_bytes + size_class_of(key.size() + value.size()) + grown(shard.slots.size()) * sizeof(Slot);
  if (shard.has_forgotten || most_bytes > shard_capacity_) return false;
  shard.store(slot, hash, key, value);
  shard.settle(shard_capacity_);
  return true;
}

void RecordCache::clear() {
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.mutex);
    shard.slots = std::vector<Slot>(first_slot_count);
    shard.count = 0;
    shard.row_bytes = 0;
    shard.has_forgotten = false;
  }
}

std::uint64_t RecordCache::bytes() const {
  std::uint64_t sum = 0;
  for (const Shard& shard : shards_) {
    const std::lock_guard lock(shard.mutex);
    sum += shard.bytes();
  }
  return sum;
}

}  // namespace bida::store
