#include "store/postgres/transaction.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "store/postgres/schema.hpp"

namespace bida::store::postgres {

Transaction::Transaction(Connection& connection, Common& common, LockSet& asked_for)
    : View(connection, common), asked_for_(asked_for) {
  send_locks(asked_for_);
}

void Transaction::begin() {
  if (!has_begun_) connection_.send("BEGIN");
  has_begun_ = true;
}

std::optional<Transaction::Lock> Transaction::lock_for(const Read& read) {
  if (read.table->locked_by != nullptr) return Lock{read.table->locked_by, read.range.owner};
  if (read.table->lock_order > 0 && read.is_single) return Lock{read.table, read.range.from};
  return std::nullopt;
}

// The rows are read by a later statement than their locks, which sees all that the locks' last holders committed.
void Transaction::fetch(std::vector<Read> reads, bool needed) {
  begin();
  std::uint8_t first_order = UINT8_MAX;
  for (const Read& read : reads) {
    // A row that has no lock of its own, such as a message, was reached through one that is held.
    std::optional<Lock> lock = lock_for(read);
    if (!lock && !asked_for_.empty()) lock = *asked_for_.rbegin();
    if (lock) first_order = std::min(first_order, lock->table->lock_order);
  }
  LockSet locks;
  std::vector<Read> ready;
  std::vector<Read> waiting;
  for (Read& read : reads) {
    std::optional<Lock> lock = lock_for(read);
    if (read.table->kind == Table::Kind::queue && !may_scan_queue(*read.table)) {
      remember(read, {});
    } else if (!lock || asked_for_.contains(*lock)) {
      ready.push_back(std::move(read));
    } else if (needed || lock->table->lock_order == first_order) {
      locks.insert(std::move(*lock));
      ready.push_back(std::move(read));
    } else {
      waiting.push_back(std::move(read));
    }
  }
  const bool is_out_of_order = !locks.empty() && !asked_for_.empty() && *locks.begin() < *asked_for_.rbegin();
  if (is_out_of_order) connection_.send("SET LOCAL lock_timeout = '20ms'");
  send_locks(locks);
  asked_for_.insert(locks.begin(), locks.end());
  View::fetch(std::move(ready), needed);
  if (!locks.empty() && !waiting.empty() && name_no_others(locks, waiting)) fetch(std::move(waiting), false);
}

// The rehearsal of a direct message has asked for both of the chat's members. Another, made while the chat is locked,
// would only ask for them again.
bool Transaction::name_no_others(const LockSet& locks, const std::vector<Read>& waiting) {
  const auto has_few_rows = [](const Lock& lock) {
    return lock.table->packs != nullptr && lock.table->packs(lock.key);
  };
  if (!std::ranges::all_of(locks, has_few_rows)) return false;
  std::unordered_set<std::string_view> keys;
  for (const Read& read : waiting) keys.insert(read.table->locked_by != nullptr ? read.range.owner : read.range.from);
  bool are_all_asked_for = true;
  const Visitor check = [&](std::string_view item, std::string_view /*value*/) {
    are_all_asked_for = are_all_asked_for && keys.contains(item);
    return are_all_asked_for;
  };
  const auto check_all = [&](std::size_t /*index*/) {
    for (const auto& [code, statements] : common_.tables.all()) {
      const Table& table = *statements.layout.table;
      if (!table.is_packed) continue;
      for (const Lock& lock : locks) {
        if (lock.table == table.locked_by) scan(table, {lock.key}, check);
      }
    }
  };
  return try_run(0, check_all) && are_all_asked_for;
}

void Transaction::send_locks(const LockSet& locks) {
  for (auto next = locks.begin(); next != locks.end();) {
    const Table* table = next->table;
    const Statements& statements = common_.tables[*table];
    Arrays keys(statements.key);
    for (; next != locks.end() && next->table == table; ++next) keys.text(next->key);
    begin();
    connection_.send(statements.lock, keys.take(), [this, table](Row& row) {
      placeholders_.insert({table, std::string(row.text())});
    });
  }
}

bool Transaction::may_scan_queue(const Table& queue) {
  const auto [known, is_new] = queues_.try_emplace(queue.code);
  if (is_new) {
    known->second =
        connection_.ask<bool>(fmt::format("SELECT pg_try_advisory_xact_lock({}, {:d})", queue_lock_class, queue.code));
  }
  return known->second;
}

bool Transaction::is_placeholder(const Read& read) const {
  return read.is_single && read.table->lock_order > 0 && placeholders_.contains({read.table, read.range.from});
}

std::uint64_t Transaction::take_number() {
  if (common_.numbers_left == 0) {
    begin();
    common_.last_number = connection_.ask<std::uint64_t>("SELECT nextval('numbers')") - numbers_per_range;
    common_.numbers_left = numbers_per_range;
  }
  --common_.numbers_left;
  return ++common_.last_number;
}

void Transaction::write(const Changes& changes) {
  begin();
  changes.for_each([&](const Change& change) {
    if (change.table->lock_order == 0) return;
    protocol::invariant(change.op != Change::Op::insert, "a row that is locked is there, if only as a placeholder");
    placeholders_.erase({change.table, std::string(change.item)});
  });
  Changes unused;
  for (const Lock& placeholder : placeholders_) unused.add({placeholder.table, Change::Op::erase, "", placeholder.key});
  common_.tables.send(connection_, unused);
  common_.tables.send(connection_, changes);
  connection_.wait();
}

Horizon Transaction::roll_back() {
  Horizon horizon;
  if (!has_begun_) return horizon;
  connection_.send("ROLLBACK");
  horizon.fetch(connection_);
  connection_.wait();
  return horizon;
}

}  // namespace bida::store::postgres
