// A layer becomes tables. A row that changed a thousand times is one key there, and a log is one key for each run's
// worth of entries: the log's name and then the last entry's key, so that a seek for any key finds the run with it.

#include <algorithm>

#include "store/journal/layer.hpp"

namespace bida::store {
namespace {

template <class Map>
auto in_order(const Map& map) {
  std::vector<std::pair<std::string_view, const typename Map::mapped_type*>> sorted;
  sorted.reserve(map.size());
  for (const auto& [key, value] : map) sorted.emplace_back(key, &value);
  std::sort(sorted.begin(), sorted.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  return sorted;
}

void write_log(TableWriter& out, Disk& disk, std::string_view name, const Layer::Log& log) {
  if (!log.trim_last.empty()) {
    disk.scan(Space::index, protocol::joined(name, log.trim_after), protocol::joined(name, log.trim_last) + '\0',
              [&](std::string_view key, std::string_view) {
                out.write(key, std::nullopt);
                return true;
              });
  }
  protocol::Buffer key;
  protocol::Buffer entries;
  for (const Layer::Run& run : log.runs) {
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

void Layer::write_to(TableWriter& out, Disk& disk) const {
  out.begin_table(Space::index);
  const auto logs = in_order(logs_);
  auto log = logs.begin();
  for (const auto& [key, row] : in_order(rows_)) {
    for (; log != logs.end() && log->first < key; ++log) write_log(out, disk, log->first, *log->second);
    out.write(key, row->value);
  }
  for (; log != logs.end(); ++log) write_log(out, disk, log->first, *log->second);

  // New bodies, in a table that overlaps no other, are never rewritten.
  for (const ByKey<Row>* bodies : {&older_bodies_, &new_bodies_}) {
    out.begin_table(Space::bodies);
    for (const auto& [key, row] : in_order(*bodies)) out.write(key, row->value);
  }
}

}  // namespace bida::store
