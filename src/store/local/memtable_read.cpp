// No lock is held while a visitor runs, since it may wait for the disk. What a reader takes out under the lock are
// views of records, which never move.

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "store/local/memtable.hpp"

namespace bida::store {
namespace {

constexpr std::size_t runs_per_lock = 8;
constexpr std::size_t keys_per_lock = 64;

template <class Map>
const typename Map::mapped_type* find_in(const Map& map, std::string_view key) {
  const auto found = map.empty() ? map.end() : map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

}  // namespace

const Memtable::Row* Memtable::as_of(const Row* row, Mark mark) const {
  while (row != nullptr && row->mark > mark) row = row->earlier == 0 ? nullptr : &earlier_rows_[row->earlier - 1];
  return row;
}

Peeked Memtable::find(Space space, std::string_view key, Mark mark) const {
  const std::lock_guard lock(mutex_);
  const Row* row = find_in(space == Space::index ? rows_ : new_bodies_, key);
  if (row == nullptr && space == Space::bodies) row = find_in(older_bodies_, key);
  row = as_of(row, mark);
  return row != nullptr ? Peeked{true, row->value} : Peeked();
}

std::string_view Memtable::first_key(std::string_view log, Mark mark) const {
  const std::lock_guard lock(mutex_);
  const Log* found = find_in(logs_, log);
  if (found == nullptr || found->runs.empty() || found->runs[0].mark > mark) return {};
  return RunReader::first_key_of(found->runs[0].entries);
}

bool Memtable::read_runs(std::string_view log, std::string_view from, Mark mark, const RunVisitor& visit) const {
  std::optional<std::size_t> place;
  for (std::size_t count = runs_per_lock; count == runs_per_lock;) {
    std::array<std::string_view, runs_per_lock> taken;
    std::unique_lock lock(mutex_);
    const Log* found = find_in(logs_, log);
    if (found == nullptr) break;
    const std::vector<Run>& runs = found->runs;
    if (!place) place = std::ranges::lower_bound(runs, from, {}, &Run::last_key) - runs.begin();
    for (count = 0; count < runs_per_lock && *place < runs.size() && runs[*place].mark <= mark; ++count, ++*place) {
      taken.at(count) = runs[*place].entries;
    }
    lock.unlock();
    if (!std::ranges::all_of(std::span(taken).first(count), std::cref(visit))) return false;
  }
  return true;
}

Memtable::Order& Memtable::sorted_order(char table) {
  std::unique_lock lock(mutex_);
  Order& order = orders_[table];
  lock.unlock();
  const std::lock_guard sorting(order.sorting);
  lock.lock();
  const std::vector<std::string_view> keys = std::exchange(order.unsorted, {});
  lock.unlock();
  order.sorted.insert(keys.begin(), keys.end());
  return order;
}

std::vector<Memtable::OwnRow> Memtable::next_rows(Order& order, std::string_view first, std::string_view end,
                                                  Moment moment) {
  std::vector<OwnRow> found;
  const std::lock_guard sorting(order.sorting);
  auto next = order.sorted.lower_bound(first);
  const auto in_range = [&] { return next != order.sorted.end() && *next < end; };
  while (found.empty() && in_range()) {
    const std::lock_guard lock(mutex_);
    for (std::size_t count = 0; count < keys_per_lock && in_range(); ++count) {
      const Row& latest = rows_.at(*next);
      if (const Row* row = as_of(&latest, moment.mark); row != nullptr && !row->is_void()) {
        found.push_back({*next, row->value});
      }
      // A queue or a chat list leaves many of these, and no later scan should walk over them again.
      const bool is_void_for_all = latest.is_void() && latest.mark <= moment.oldest_read;
      next = is_void_for_all ? order.sorted.erase(next) : std::next(next);
    }
  }
  return found;
}

void Memtable::scan(std::string_view first, std::string_view end, Moment moment, const Scan& below,
                    const Visitor& visit) {
  Order& order = sorted_order(first[0]);
  std::vector<OwnRow> own = next_rows(order, first, end, moment);
  std::size_t next = 0;
  bool more = true;
  const auto visit_own = [&] {
    const OwnRow row = own[next];
    if (row.value) more = visit(row.key, *row.value);
    if (++next < own.size() || !more) return;
    own = next_rows(order, std::string(row.key) + '\0', end, moment);
    next = 0;
  };
  below([&](std::string_view key, std::string_view value) {
    while (more && next < own.size() && own[next].key < key) visit_own();
    if (!more) return false;
    if (next == own.size() || own[next].key != key) return more = visit(key, value);
    // Its replacement is visited now, since the next row below may be damaged and not needed.
    visit_own();
    return more;
  });
  while (more && next < own.size()) visit_own();
}

}  // namespace bida::store
