#include "store/local/index.hpp"

#include <algorithm>

#include "protocol/limits.hpp"
#include "store/local/damage.hpp"
#include "store/local/keys.hpp"
#include "store/local/memtable.hpp"

namespace bida::store {
namespace {

constexpr std::uint64_t largest_block_bytes = 8 * protocol::mib;

bool read_runs_of(const Memtable::Log* log, std::string_view from, const Index::RunVisitor& visit) {
  if (log == nullptr) return true;
  const auto first = std::partition_point(log->runs.begin(), log->runs.end(),
                                          [&](const Memtable::Run& run) { return run.last_key < from; });
  return std::all_of(first, log->runs.end(), [&](const Memtable::Run& run) { return visit(run.entries); });
}

/// Empty if it has no entry.
std::string_view first_key_of(const Memtable::Log* log) {
  return log == nullptr || log->runs.empty() ? std::string_view() : RunReader::first_key_of(log->runs[0].entries);
}

}  // namespace

Index::Index(Disk& disk, std::uint64_t memtable_bytes)
    : disk_(disk),
      memtable_bytes_(memtable_bytes),
      newer_(std::make_shared<Memtable>(std::min(memtable_bytes / 4, largest_block_bytes))),
      older_(std::make_shared<Memtable>(*newer_)) {}

const std::optional<std::string_view>* Index::recent(std::string_view key, Space space) const {
  const Memtable::Row* row = newer_->row(space, key);
  if (row == nullptr) row = older_->row(space, key);
  return row != nullptr ? &row->value : nullptr;
}

std::optional<std::string_view> Index::get(std::string_view key, Space space) {
  const auto* value = recent(key, space);
  return value != nullptr ? *value : disk_.get(space, key);
}

std::optional<std::string_view> Index::get_recent(std::string_view key, Space space) const {
  const auto* value = recent(key, space);
  return value != nullptr ? *value : std::nullopt;
}

void Index::scan(std::string_view prefix, std::string_view from, const Visitor& visit, AtDamage at_damage) {
  const std::string first = protocol::joined(prefix, from);
  const std::string end = end_of(prefix);
  const Memtable::Scan tables = [&](const Visitor& next) {
    if (at_damage == AtDamage::fail) return disk_.scan(Space::index, first, end, next);
    scan_readable(disk_, first, end, next, [&](const Damaged& damage) { disk_.note_damage(damage); });
  };
  newer_->scan(
      first, end, [&](const Visitor& next) { older_->scan(first, end, tables, next); },
      [&](std::string_view key, std::string_view value) { return visit(key.substr(prefix.size()), value); });
}

void Index::read_log(std::string_view name, std::string_view from, const Visitor& visit) {
  bool reached = false;
  const auto visit_run = [&](std::string_view entries) {
    for (RunReader run(entries); run.next();) {
      reached = reached || run.key() >= from;
      if (reached && !visit(run.key(), run.value())) return false;
    }
    return true;
  };
  read_runs(name, from, std::cref(visit_run));
}

void Index::read_runs(std::string_view name, std::string_view from, const RunVisitor& visit) {
  const Memtable::Log* newer = newer_->log(name);
  std::string_view first_in_memory = first_key_of(newer);
  if (first_in_memory.empty() || from < first_in_memory) {
    const Memtable::Log* older = older_->log(name);
    if (const std::string_view first = first_key_of(older); !first.empty()) first_in_memory = first;
    bool more = true;
    if (first_in_memory.empty() || from < first_in_memory) {
      // The tables may have the older memtable's runs by now.
      const std::string end = first_in_memory.empty() ? end_of(name) : protocol::joined(name, first_in_memory);
      disk_.scan(Space::index, protocol::joined(name, from), end,
                 [&](std::string_view, std::string_view entries) { return more = visit(entries); });
    }
    if (!more || !read_runs_of(older, from, visit)) return;
  }
  read_runs_of(newer, from, visit);
}

void Index::apply(std::string_view record) {
  newer_->apply(record);
}

bool Index::checkpoint_due() const {
  return newer_->weight() >= memtable_bytes_;
}

void Index::start_checkpoint(OldJournal old_journal) {
  disk_.await_checkpoint();
  older_->clear();
  newer_.swap(older_);
  disk_.start_checkpoint([memtable = older_, &disk = disk_](TableWriter& out) { memtable->write_to(out, disk); },
                         old_journal);
}

void Index::forget() {
  newer_->clear();
  older_->clear();
}

}  // namespace bida::store
