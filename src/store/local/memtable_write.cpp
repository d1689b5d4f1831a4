// A memtable becomes tables. A row that changed a thousand times is one key there, and a log is one key for each run's
// worth of entries: the log's name and then the last entry's key, so that a seek for any key finds the run with it.

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>

#include "store/local/damage.hpp"
#include "store/local/keys.hpp"
#include "store/local/memtable.hpp"

namespace bida::store {
namespace {

/// How many entries ahead of its use a step of the way to an entry's bytes is fetched into the processor's cache.
constexpr std::size_t fetch_distance = 8;

void fetch(std::string_view bytes) {
  if (bytes.empty()) return;
  __builtin_prefetch(&bytes.front());
  __builtin_prefetch(&bytes.back());
}

/// A map's entries in the order of their keys. They and their bytes lie all over the memtable, so it sorts by a copy of
/// each key's start, and fetches what the next entries refer to while one is being written.
template <class Map>
class InOrder {
 public:
  using Entry = typename Map::value_type;

  explicit InOrder(const Map& map) {
    items_.reserve(map.size());
    for (const Entry& entry : map) items_.push_back({.entry = &entry});
    for (std::size_t index = 0; index < items_.size(); ++index) {
      if (const Entry* later = at(index + 2 * fetch_distance)) fetch(later->first);
      Item& item = items_[index];
      item.entry->first.copy(reinterpret_cast<char*>(item.start.data()), sizeof item.start);
      for (std::uint64_t& word : item.start) word = be64toh(word);
    }
    std::sort(items_.begin(), items_.end(), [](const Item& a, const Item& b) {
      const auto order = a.start <=> b.start;
      return std::is_eq(order) ? a.entry->first < b.entry->first : std::is_lt(order);
    });
  }

  /// Null after the last.
  const Entry* next() {
    if (const Entry* entry = at(next_ + 3 * fetch_distance))
      fetch({reinterpret_cast<const char*>(entry), sizeof *entry});
    if (const Entry* entry = at(next_ + 2 * fetch_distance)) {
      fetch(entry->first);
      if constexpr (has_logs) __builtin_prefetch(entry->second.runs.data());
    }
    if (const Entry* entry = at(next_ + fetch_distance)) {
      if constexpr (!has_logs) {
        fetch(entry->second.value.value_or(""));
      } else if (!entry->second.runs.empty()) {
        fetch(entry->second.runs.back().last_key);
        fetch(entry->second.runs.back().entries);
      }
    }
    return at(next_++);
  }

 private:
  static constexpr bool has_logs = std::is_same_v<typename Map::mapped_type, Memtable::Log>;

  struct Item {
    std::array<std::uint64_t, 4> start{};
    const Entry* entry = nullptr;
  };

  [[nodiscard]] const Entry* at(std::size_t index) const {
    return index < items_.size() ? items_[index].entry : nullptr;
  }

  std::vector<Item> items_;
  std::size_t next_ = 0;
};

void write_log(TableWriter& out, Disk& disk, std::string_view name, const Memtable::Log& log) {
  if (!log.trim_last.empty()) {
    // Nothing reads a trimmed entry, so one in a damaged block may stay.
    const auto erase = [&](std::string_view key, std::string_view) {
      out.write(key, std::nullopt);
      return true;
    };
    scan_readable(disk, protocol::joined(name, log.trim_after), protocol::joined(name, log.trim_last) + '\0', erase,
                  [&](const Damaged& damage) { disk.note_damage(damage); });
  }
  protocol::Buffer key;
  protocol::Buffer entries;
  for (const Memtable::Run& run : log.runs) {
    if (run.last_key <= log.trim_last) continue;
    entries.append(run.entries);
    if (entries.size() < run_bytes && &run != &log.runs.back()) continue;
    key.append(name, run.last_key);
    out.write(key.view(), entries.view());
    key.cut(0);
    entries.cut(0);
  }
}

}  // namespace

void Memtable::write_to(TableWriter& out, Disk& disk) const {
  out.begin_table(Space::index);
  InOrder logs(logs_);
  const auto* log = logs.next();
  for (InOrder rows(rows_); const auto* entry = rows.next();) {
    const auto& [key, row] = *entry;
    for (; log != nullptr && log->first < key; log = logs.next()) write_log(out, disk, log->first, log->second);
    if (!row.is_void()) out.write(key, row.value);
  }
  for (; log != nullptr; log = logs.next()) write_log(out, disk, log->first, log->second);

  // A purge rewrites all that lies under a table, so none may span two runs.
  std::optional<std::uint64_t> table_run;
  for (InOrder bodies(older_bodies_); const auto* entry = bodies.next();) {
    const auto& [key, row] = *entry;
    const std::uint64_t run = Decoder(key).ordered() / bodies_per_run;
    if (std::exchange(table_run, run) != run) out.begin_table(Space::bodies);
    out.write(key, row.value);
  }
  // New bodies, in a table that overlaps no other, are never rewritten.
  out.begin_table(Space::bodies);
  for (InOrder bodies(new_bodies_); const auto* body = bodies.next();) out.write(body->first, body->second.value);
}

}  // namespace bida::store
