// A memtable becomes tables. A row that changed a thousand times is one key there, and a log is one key for each run's
// worth of entries: the log's name and then the last entry's key, so that a seek for any key finds the run with it.

#include <algorithm>
#include <array>
#include <utility>

#include "store/local/damage.hpp"
#include "store/local/keys.hpp"
#include "store/local/memtable.hpp"

namespace bida::store {
namespace {

/// Sorts by a copy of each key's start, since the keys themselves lie all over the memtable.
template <class Map>
auto in_order(const Map& map) {
  struct Item {
    std::array<std::uint64_t, 4> start{};
    const typename Map::value_type* entry = nullptr;
  };
  std::vector<Item> items;
  items.reserve(map.size());
  for (const auto& entry : map) {
    Item& item = items.emplace_back(Item{.entry = &entry});
    entry.first.copy(reinterpret_cast<char*>(item.start.data()), sizeof item.start);
    for (std::uint64_t& word : item.start) word = be64toh(word);
  }
  std::sort(items.begin(), items.end(), [](const Item& a, const Item& b) {
    const auto order = a.start <=> b.start;
    return std::is_eq(order) ? a.entry->first < b.entry->first : std::is_lt(order);
  });
  std::vector<std::pair<std::string_view, const typename Map::mapped_type*>> sorted;
  sorted.reserve(items.size());
  for (const Item& item : items) sorted.emplace_back(item.entry->first, &item.entry->second);
  return sorted;
}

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
  const auto logs = in_order(logs_);
  auto log = logs.begin();
  for (const auto& [key, row] : in_order(rows_)) {
    for (; log != logs.end() && log->first < key; ++log) write_log(out, disk, log->first, *log->second);
    if (!row->is_void()) out.write(key, row->value);
  }
  for (; log != logs.end(); ++log) write_log(out, disk, log->first, *log->second);

  // A purge rewrites all that lies under a table, so none may span two runs.
  std::optional<std::uint64_t> table_run;
  for (const auto& [key, row] : in_order(older_bodies_)) {
    const std::uint64_t run = Decoder(key).ordered() / bodies_per_run;
    if (std::exchange(table_run, run) != run) out.begin_table(Space::bodies);
    out.write(key, row->value);
  }
  // New bodies, in a table that overlaps no other, are never rewritten.
  out.begin_table(Space::bodies);
  for (const auto& [key, row] : in_order(new_bodies_)) out.write(key, row->value);
}

}  // namespace bida::store
