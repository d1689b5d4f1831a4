#include "store/read_cache.hpp"

#include <algorithm>

#include "store/encoding.hpp"

namespace bida::store {
namespace {

/// Enough for the longest page of history, which is read in 16 parts. Work in which each read depends on the one
/// before, such as a binary search, gains nothing from rehearsals.
constexpr int most_rehearsals = 24;

/// The lowest item above this one.
std::string item_after(std::string_view item) {
  return std::string(item) + '\0';
}

}  // namespace

void ReadCache::run(std::vector<std::size_t> indexes, const Work& work) {
  for (int rehearsal = 0; rehearsal < most_rehearsals; ++rehearsal) {
    std::erase_if(indexes, [&](std::size_t index) { return try_run(index, work); });
    if (indexes.empty()) return;
    missed_keys_.clear();
    fetch(std::exchange(missed_, {}), false);
  }
  for (const std::size_t index : indexes) {
    numbers_given_ = 0;
    work(index);
  }
}

bool ReadCache::try_run(std::size_t index, const Work& work) {
  is_rehearsing_ = true;
  has_missed_ = false;
  numbers_given_ = 0;
  try {
    work(index);
  } catch (const Incomplete&) {
    protocol::invariant(has_missed_, "only a run that has missed a row is incomplete");
  }
  const bool is_complete = !has_missed_;
  is_rehearsing_ = false;
  has_missed_ = false;
  return is_complete;
}

std::string ReadCache::key_of(const Table& table, std::string_view owner, std::string_view item) {
  return protocol::joined(std::string_view(&table.code, 1), owner, std::string_view("\0", 1), item);
}

ReadCache::Rows::const_iterator ReadCache::Stretch::find(std::string_view item) const {
  return std::partition_point(rows.begin(), rows.end(), [&](const auto& row) { return row.first < item; });
}

bool ReadCache::Stretch::covers(const Range& range) const {
  if (range.from < from) return false;
  const bool reaches_end = to.empty() || (!range.to.empty() && range.to <= to);
  return reaches_end || static_cast<std::size_t>(rows.end() - find(range.from)) >= range.limit;
}

const ReadCache::Stretch* ReadCache::find_stretch(const Table& table, const Range& range) const {
  const auto known = stretches_.find(key_of(table, range.owner));
  if (known == stretches_.end()) return nullptr;
  const auto found = std::ranges::find_if(known->second, [&](const Stretch& stretch) { return stretch.covers(range); });
  return found == known->second.end() ? nullptr : &*found;
}

void ReadCache::miss(Read read) {
  has_missed_ = true;
  const Range& range = read.range;
  std::string key = key_of(*read.table, range.owner, range.from);
  if (!read.is_single) key += '\0' + range.to + ordered(range.limit);
  if (missed_keys_.insert(std::move(key)).second) missed_.push_back(std::move(read));
}

std::optional<std::string_view> ReadCache::get(const Table& table, std::string_view owner, std::string_view item) {
  const std::string key = key_of(table, owner, item);
  const auto known = rows_.find(key);
  if (known != rows_.end() && !known->second.on_demand) return known->second.value;

  Read read{&table, {std::string(owner), std::string(item), "", 1}, true};
  // A scan locks no row by itself, so in a table without owners it does not stand in for a get().
  if (const Stretch* stretch = table.has_owners() ? find_stretch(table, read.range) : nullptr) {
    const auto row = stretch->find(item);
    if (row == stretch->rows.end() || row->first != item) return std::nullopt;
    return row->second;
  }
  if (is_rehearsing_ && known == rows_.end()) {
    miss(std::move(read));
    return std::nullopt;
  }
  fetch({std::move(read)}, true);
  return rows_.at(key).value;
}

void ReadCache::scan(const Table& table, const Range& range, const Visitor& visit) {
  if (range.limit == 0) return;
  const Stretch* stretch = find_stretch(table, range);
  if (stretch == nullptr && is_rehearsing_) {
    miss({&table, range});
    return;
  }
  if (stretch == nullptr) {
    fetch({{&table, range}}, true);
    stretch = find_stretch(table, range);
    protocol::invariant(stretch != nullptr, "a range that is needed is fetched whole");
  }
  std::size_t count = 0;
  for (auto row = stretch->find(range.from); row != stretch->rows.end() && count < range.limit; ++row, ++count) {
    if (!range.to.empty() && row->first >= range.to) return;
    if (!visit(row->first, row->second)) return;
  }
}

std::uint64_t ReadCache::next_number() {
  if (numbers_given_ == numbers_.size()) numbers_.push_back(take_number());
  return numbers_[numbers_given_++];
}

void ReadCache::remember(const Read& read, Rows rows) {
  const Range& range = read.range;
  if (read.is_single) {
    KnownRow& row = rows_[key_of(*read.table, range.owner, range.from)] = {};
    if (!rows.empty()) row.value = std::move(rows.front().second);
    return;
  }
  std::string to = rows.size() >= range.limit ? item_after(rows.back().first) : range.to;
  stretches_[key_of(*read.table, range.owner)].push_back({range.from, std::move(to), std::move(rows)});
}

void ReadCache::fetch_on_demand(const Read& read) {
  rows_[key_of(*read.table, read.range.owner, read.range.from)].on_demand = true;
}

// The inserts of one commit into a log that takes no puts are all the rows between the first and the last of them.
void ReadCache::remember(const Changes& changes) {
  changes.for_each([&](const Change& change) {
    const Table& table = *change.table;
    if (table.kind == Table::Kind::log && table.put_code == 0 && change.op == Change::Op::insert) {
      std::deque<Stretch>& known = stretches_[key_of(table, change.owner)];
      if (known.empty()) known.push_back({std::string(change.item)});
      known.back().to = item_after(change.item);
      known.back().rows.emplace_back(change.item, change.value);
    } else if (!table.has_owners() && change.op != Change::Op::erase) {
      rows_[key_of(table, "", change.item)].value = change.value;
    }
  });
}

}  // namespace bida::store
