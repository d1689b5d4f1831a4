#include "store/local/index_view.hpp"

#include "store/local/damage.hpp"
#include "store/local/keys.hpp"
#include "store/local/memtable.hpp"

namespace bida::store {

Disk& IndexView::files() {
  if (at_file == AtFile::give_up) throw Source::Incomplete();
  return disk_;
}

Peeked IndexView::recent(std::string_view key, Space space) const {
  const Peeked row = newer_->find(space, key, mark_);
  return row.is_known ? row : older_->find(space, key, mark_);
}

std::optional<std::string_view> IndexView::get(std::string_view key, Space space) {
  if (const Peeked row = recent(key, space); row.is_known) return row.value;
  if (at_file != AtFile::read && space == Space::index) {
    if (const Peeked row = disk_.peek(key); row.is_known) return row.value;
    if (at_file == AtFile::rehearse) {
      missed.emplace_back(key);
      return std::nullopt;
    }
  }
  return files().get(space, key);
}

std::optional<std::string_view> IndexView::get_recent(std::string_view key, Space space) const {
  return recent(key, space).value;
}

void IndexView::scan(std::string_view prefix, std::string_view from, const Visitor& visit, AtDamage at_damage) {
  const std::string first = protocol::joined(prefix, from);
  const std::string end = end_of(prefix);
  Disk& disk = files();
  const Memtable::Scan tables = [&](const Visitor& next) {
    if (at_damage == AtDamage::fail) return disk.scan(Space::index, first, end, next);
    scan_readable(disk, first, end, next, [&](const Damaged& damage) { disk.note_damage(damage); });
  };
  const Memtable::Moment moment{mark_, oldest_read_};
  newer_->scan(
      first, end, moment, [&](const Visitor& next) { older_->scan(first, end, moment, tables, next); },
      [&](std::string_view key, std::string_view value) { return visit(key.substr(prefix.size()), value); });
}

void IndexView::read_log(std::string_view name, std::string_view from, const Visitor& visit) {
  bool reached = false;
  const auto visit_run = [&](std::string_view entries) {
    for (RunReader run(entries); run.next();) {
      reached = reached || run.key() >= from;
      if (reached && !visit(run.key(), run.value())) return false;
    }
    return true;
  };
  std::string_view first_in_memory = newer_->first_key(name, mark_);
  if (first_in_memory.empty() || from < first_in_memory) {
    if (const std::string_view first = older_->first_key(name, mark_); !first.empty()) first_in_memory = first;
    bool more = true;
    if (first_in_memory.empty() || from < first_in_memory) {
      // The tables may have the older memtable's runs by now.
      const std::string end = first_in_memory.empty() ? end_of(name) : protocol::joined(name, first_in_memory);
      files().scan(Space::index, protocol::joined(name, from), end,
                   [&](std::string_view, std::string_view entries) { return more = visit_run(entries); });
    }
    if (!more || !older_->read_runs(name, from, mark_, std::cref(visit_run))) return;
  }
  newer_->read_runs(name, from, mark_, std::cref(visit_run));
}

}  // namespace bida::store
