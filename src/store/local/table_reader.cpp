#include "store/local/table_reader.hpp"

#include <map>

#include "store/local/keys.hpp"

namespace bida::store {

std::optional<std::string_view> TableReader::get(const Table& table, std::string_view owner, std::string_view item) {
  if (table.kind == Table::Kind::blobs) return bodies_.get(Decoder(item).ordered());
  if (table.kind == Table::Kind::log) {
    const auto put = table.put_code == 0 ? std::nullopt : index_.get(key_under(table.put_code, table, owner, item));
    return put ? put : get_inserted(table, owner, item);
  }
  packs_.trim();
  const Pack* pack = packs_.find(table, owner, item);
  if (pack == nullptr) return index_.get(key_of(table, owner, item));
  if (!table.is_packed) return pack->record;
  for (const Pack::Row& row : pack->rows) {
    if (row.code == table.code && row.item == item) return row.value;
  }
  return std::nullopt;
}

std::optional<std::string_view> TableReader::get_inserted(const Table& log, std::string_view owner,
                                                          std::string_view item) {
  if (log.may_be_inserted != nullptr && !log.may_be_inserted(item)) return std::nullopt;
  std::optional<std::string_view> found;
  index_.read_log(key_of(log, owner), item, [&](std::string_view next, std::string_view value) {
    if (next == item) found = inserted_value_.assign(value);
    return false;
  });
  return found;
}

void TableReader::scan(const Table& table, const Range& range, const Visitor& visit) {
  protocol::invariant(table.kind != Table::Kind::blobs, "blobs are read only by get()");
  if (range.limit == 0) return;
  std::size_t count = 0;
  const auto visit_if_in_range = [&](std::string_view item, std::string_view value) {
    if (!range.to.empty() && item >= range.to) return false;
    ++count;
    return visit(item, value) && count < range.limit;
  };
  const Visitor visit_in_range = std::cref(visit_if_in_range);
  packs_.trim();
  if (table.kind == Table::Kind::queue) {
    scan_queue(table, range, visit_in_range);
  } else if (table.kind == Table::Kind::log && table.put_code != 0) {
    scan_log_with_puts(table, range, visit_in_range);
  } else if (table.kind == Table::Kind::log) {
    index_.read_log(key_of(table, range.owner), range.from, visit_in_range);
  } else if (const Pack* pack = table.is_packed ? packs_.find(table, range.owner, "") : nullptr) {
    for (const Pack::Row& row : pack->rows) {
      if (row.code == table.code && row.item >= range.from && !visit_in_range(row.item, row.value)) return;
    }
  } else {
    index_.scan(key_of(table, range.owner), range.from, [&](std::string_view item, std::string_view value) {
      const std::optional<Pack> stored = table.packs != nullptr ? Pack::parse(value) : std::nullopt;
      return visit_in_range(item, stored ? *stored->record : value);
    });
  }
}

void TableReader::scan_log_with_puts(const Table& log, const Range& range, const Visitor& visit) {
  std::map<std::string, std::string, std::less<>> rows;
  const auto is_wanted = [&](std::string_view item) {
    return (range.to.empty() || item < range.to) && (rows.size() < range.limit || item <= rows.rbegin()->first);
  };
  index_.read_log(key_of(log, range.owner), range.from, [&](std::string_view item, std::string_view value) {
    if (!is_wanted(item)) return false;
    rows.emplace_hint(rows.end(), item, value);
    return rows.size() < range.limit;
  });
  index_.scan(key_under(log.put_code, log, range.owner), range.from,
              [&](std::string_view item, std::string_view value) {
                if (!is_wanted(item)) return false;
                rows.insert_or_assign(std::string(item), value);
                return true;
              });
  for (const auto& [item, value] : rows) {
    if (!visit(item, value)) return;
  }
}

void TableReader::scan_queue(const Table& queue, const Range& range, const Visitor& visit) {
  index_.scan(key_of(queue, range.owner), range.from, visit, AtDamage::pass_over);
}

}  // namespace bida::store
