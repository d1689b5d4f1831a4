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
    missed_ranges_.clear();
    ++next_fetch_;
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

std::size_t ReadCache::KeyHash::operator()(const Key& key) const {
  constexpr std::size_t multiplier = 31;
  const auto of = [](std::string_view part) { return part.empty() ? 0 : std::hash<std::string_view>()(part); };
  return of(key.owner) * multiplier + of(key.item) + static_cast<unsigned char>(key.table);
}

std::string_view ReadCache::keep(std::string_view bytes) {
  if (bytes.empty()) return "";
  char* copy = static_cast<char*>(memory_.allocate(bytes.size(), 1));
  return {copy, bytes.copy(copy, bytes.size())};
}

template <class Value>
Value& ReadCache::entry(Map<Value>& map, const Key& key) {
  const auto known = map.find(key);
  return known != map.end() ? known->second : map[{key.table, keep(key.owner), keep(key.item)}];
}

ReadCache::Rows::const_iterator ReadCache::Stretch::find(std::string_view item) const {
  return std::partition_point(rows.begin(), rows.end(), [&](const auto& row) { return row.first < item; });
}

bool ReadCache::Stretch::covers(std::string_view first, std::string_view end, std::size_t limit) const {
  if (first < from) return false;
  const bool reaches_end = to.empty() || (!end.empty() && end <= to);
  return reaches_end || static_cast<std::size_t>(rows.end() - find(first)) >= limit;
}

const ReadCache::Stretch* ReadCache::find_stretch(const Table& table, std::string_view owner, std::string_view from,
                                                  std::string_view to, std::size_t limit) const {
  const auto known = stretches_.find({table.code, owner});
  if (known == stretches_.end()) return nullptr;
  const auto found =
      std::ranges::find_if(known->second, [&](const Stretch& stretch) { return stretch.covers(from, to, limit); });
  return found == known->second.end() ? nullptr : &*found;
}

std::optional<std::string_view> ReadCache::get(const Table& table, std::string_view owner, std::string_view item) {
  // A scan locks no row by itself, so in a table without owners it does not stand in for a get().
  if (const Stretch* stretch = table.has_owners() ? find_stretch(table, owner, item, "", 1) : nullptr) {
    const auto row = stretch->find(item);
    if (row == stretch->rows.end() || row->first != item) return std::nullopt;
    return row->second;
  }
  KnownRow& known = entry(rows_, {table.code, owner, item});
  if (known.state == KnownRow::State::fetched) return known.value;

  const auto read = [&] { return Read{&table, {std::string(owner), std::string(item), "", 1}, true}; };
  if (is_rehearsing_ && known.state == KnownRow::State::missed) {
    has_missed_ = true;
    if (known.listed_for_fetch != next_fetch_) missed_.push_back(read());
    known.listed_for_fetch = next_fetch_;
    return std::nullopt;
  }
  fetch({read()}, true);
  return rows_.at({table.code, owner, item}).value;
}

void ReadCache::scan(const Table& table, const Range& range, const Visitor& visit) {
  if (range.limit == 0) return;
  const auto& [owner, from, to, limit] = range;
  const Stretch* stretch = find_stretch(table, owner, from, to, limit);
  if (stretch == nullptr && is_rehearsing_) {
    has_missed_ = true;
    const std::string_view end_of_part("\0", 1);
    const std::string_view code(&table.code, 1);
    if (missed_ranges_.insert(protocol::joined(code, owner, end_of_part, from, end_of_part, to, ordered(limit)))
            .second) {
      missed_.push_back({&table, range});
    }
    return;
  }
  if (stretch == nullptr) {
    fetch({{&table, range}}, true);
    stretch = find_stretch(table, owner, from, to, limit);
    protocol::invariant(stretch != nullptr, "a range that is needed is fetched whole");
  }
  std::size_t count = 0;
  for (auto row = stretch->find(from); row != stretch->rows.end() && count < limit; ++row, ++count) {
    if (!to.empty() && row->first >= to) return;
    if (!visit(row->first, row->second)) return;
  }
}

std::uint64_t ReadCache::next_number() {
  if (numbers_given_ == numbers_.size()) numbers_.push_back(take_number());
  return numbers_[numbers_given_++];
}

void ReadCache::remember(const Read& read, std::span<const FoundRow> rows) {
  const Range& range = read.range;
  if (read.is_single) {
    KnownRow& row = entry(rows_, {read.table->code, range.owner, range.from});
    row = {KnownRow::State::fetched};
    if (!rows.empty()) row.value = rows.front().second;
    return;
  }
  std::string to = rows.size() >= range.limit ? item_after(rows.back().first) : range.to;
  entry(stretches_, {read.table->code, range.owner}).push_back({range.from, std::move(to), {rows.begin(), rows.end()}});
}

void ReadCache::fetch_on_demand(const Read& read) {
  entry(rows_, {read.table->code, read.range.owner, read.range.from}).state = KnownRow::State::on_demand;
}

// The inserts of one commit into a log that takes no puts are all the rows between the first and the last of them.
void ReadCache::remember(const Changes& changes) {
  changes.for_each([&](const Change& change) {
    const Table& table = *change.table;
    if (table.kind == Table::Kind::log && table.put_code == 0 && change.op == Change::Op::insert) {
      std::vector<Stretch>& known = entry(stretches_, {table.code, change.owner});
      if (known.empty()) known.push_back({std::string(change.item)});
      known.back().rows.emplace_back(keep(change.item), keep(change.value));
    } else if (!table.has_owners() && change.op != Change::Op::erase) {
      entry(rows_, {table.code, "", change.item}) = {.state = KnownRow::State::fetched, .value = keep(change.value)};
    }
  });
  for (auto& [key, known] : stretches_) known.back().to = item_after(known.back().rows.back().first);
}

}  // namespace bida::store
