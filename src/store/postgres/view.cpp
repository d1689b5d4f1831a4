#include "store/postgres/view.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "store/encoding.hpp"
#include "store/postgres/runs.hpp"

namespace bida::store::postgres {
namespace {

/// A rehearsal sees no data, so nothing has stopped it from asking for far more than the work will get through. What
/// lies past this many rows of one table is left for the next rehearsal.
constexpr std::size_t rows_per_rehearsal = 16384;
/// So many of a packed table's rows come with their owner's row, which is all of a small group's members.
constexpr std::size_t rows_read_ahead = 16;
/// The bodies of one commit have consecutive ids. So many of those are worth a statement of their own.
constexpr std::size_t blobs_worth_a_range = 64;
constexpr std::size_t no_row_limit = INT64_MAX;

const std::string& statement_for(const Statements& table, const Read& read, bool needed) {
  if (table.is_in_runs) return table.scan_up_to;
  if (read.is_single) return needed ? table.get : table.get_if_small;
  return read.range.to.empty() ? table.scan : table.scan_up_to;
}

/// Every run that holds an entry of the range has a key below this. A limit is a bound too, as Table::runs_name says.
std::uint64_t end_of_runs(const Range& range) {
  constexpr std::uint64_t highest = INT64_MAX - longest_run;
  const auto number_in = [&](std::string_view item) {
    return item.empty() ? highest : std::min(Decoder(item).ordered(), highest);
  };
  const std::uint64_t end_of_limit = number_in(range.from) + std::min<std::uint64_t>(range.limit, highest);
  return std::min(number_in(range.to), end_of_limit) + longest_run - 1;
}

bool asks_for(const Read& read, std::string_view item) {
  const Range& range = read.range;
  return read.is_single ? item == range.from : item >= range.from && (range.to.empty() || item < range.to);
}

/// How many of these reads of blobs, from the first on, are of consecutive keys.
std::size_t count_consecutive(std::span<Read* const> reads) {
  const auto key_of = [&](std::size_t index) { return Decoder(reads[index]->range.from).ordered(); };
  std::size_t count = 1;
  while (count < reads.size() && key_of(count) == key_of(0) + count) ++count;
  return count;
}

/// One row as a record's bytes.
struct Entry {
  Entry(const Layout& layout, CellReader& cells) { layout.from_cells(cells, item, value); }

  protocol::Buffer item;
  protocol::Buffer value;
};

}  // namespace

/// The reads that go into one statement, and what they have found.
struct View::Group {
  /// Some of `rows`.
  struct Found {
    std::size_t first = 0;
    std::size_t count = 0;
  };

  const Statements& table;
  std::size_t rows_left;
  std::vector<Read*> reads;
  std::vector<Found> found;  ///< for each read
  Rows rows;
  /// The read at which no rows were left. It is known in part, and those after it not at all.
  std::size_t cut_at = SIZE_MAX;
};

void View::fetch(std::vector<Read> reads, bool needed) {
  const std::size_t row_limit = !needed && reads.size() > 1 ? rows_per_rehearsal : no_row_limit;
  add_packed_rows(reads);
  std::map<const std::string*, Group> groups;
  for (Read& read : reads) {
    const Statements& table = common_.tables[*read.table];
    const std::string* sql = &statement_for(table, read, needed);
    auto group = groups.find(sql);
    if (group == groups.end()) group = groups.emplace(sql, Group{table, row_limit}).first;
    group->second.reads.push_back(&read);
  }
  for (auto& [sql, group] : groups) {
    if (group.reads.front()->is_single && group.table.key.size() == 1) {
      send_by_key(*sql, group);
    } else {
      send_by_place(*sql, group);
    }
  }
  connection_.wait();
  for (auto& [sql, group] : groups) take(group, needed);
}

// Work that asks for one of those rows along with their owner's knows which it needs.
void View::add_packed_rows(std::vector<Read>& reads) const {
  const std::size_t asked = reads.size();
  for (const auto& [code, statements] : common_.tables.all()) {
    const Table* table = statements.layout.table;
    if (!table->is_packed) continue;
    std::unordered_set<std::string> chosen_from;
    for (const Read& read : reads) {
      if (read.table == table) chosen_from.insert(read.range.owner);
    }
    for (std::size_t index = 0; index < asked; ++index) {
      const Read& read = reads[index];
      if (!read.is_single || read.table != table->locked_by || chosen_from.contains(read.range.from)) continue;
      reads.push_back({table, {.owner = read.range.from, .limit = rows_read_ahead}});
    }
  }
}

void View::send_by_key(const std::string& sql, Group& group) {
  const auto item_of = [](const Read* read) { return std::string_view(read->range.from); };
  group.reads.resize(std::min(group.reads.size(), group.rows_left));
  std::ranges::sort(group.reads, {}, item_of);
  group.found.resize(group.reads.size());
  const auto on_row = [this, &group, item_of](Row& row) {
    const Entry entry(group.table.layout, row);
    const auto read = std::ranges::lower_bound(group.reads, entry.item.view(), {}, item_of);
    group.found.at(static_cast<std::size_t>(read - group.reads.begin())) = {group.rows.size(), 1};
    group.rows.emplace_back(keep(entry.item.view()), keep(entry.value.view()));
  };
  const Statements& table = group.table;
  const bool takes_ranges = &sql == &table.get_if_small && !table.between_if_small.empty();
  Arrays others(table.key);
  for (std::span rest(group.reads); !rest.empty();) {
    const std::span part = rest.first(takes_ranges ? count_consecutive(rest) : 1);
    rest = rest.subspan(part.size());
    if (part.size() >= blobs_worth_a_range) {
      connection_.send(table.between_if_small, {part.front()->range.from, part.back()->range.from}, on_row);
      continue;
    }
    for (const Read* read : part) others.key(table.key, read->range.from);
  }
  connection_.send(sql, others.take(), on_row);
}

void View::send_by_place(const std::string& sql, Group& group) {
  const Statements& table = group.table;
  const std::vector<Column>& item = table.layout.item;
  const bool has_end = &sql == &table.scan_up_to;
  const bool has_limit = has_end || &sql == &table.scan;
  std::vector<Column> parameters = table.key;
  if (has_end) parameters.insert(parameters.end(), item.begin(), item.end());
  if (has_limit) parameters.push_back({"limit", Column::Type::number});

  Arrays cells(parameters);
  for (const Read* read : group.reads) {
    const Range& range = read->range;
    cells.key(table.owner, range.owner);
    cells.key(item, range.from);
    if (has_end) cells.key(item, table.is_in_runs ? ordered(end_of_runs(range)) : range.to);
    if (has_limit) cells.number(std::min(range.limit, no_row_limit));
  }
  Arguments arguments = cells.take();
  arguments.push_back(ordered(group.rows_left));
  group.found.resize(group.reads.size());
  // Rows come in the order of the reads. A run counts as the entries that it gives, and at least as one.
  connection_.send(sql, arguments, [this, &group](Row& row) {
    if (group.rows_left == 0) return;
    const std::size_t index = row.number() - 1;
    const std::size_t rows_before = group.rows.size();
    add_row(group, index, row);
    group.rows_left -= std::clamp<std::size_t>(group.rows.size() - rows_before, 1, group.rows_left);
    if (group.rows_left == 0) group.cut_at = index;
  });
}

void View::add_row(Group& group, std::size_t index, Row& row) {
  const Read& read = *group.reads.at(index);
  Group::Found& found = group.found[index];
  if (found.count == 0) found.first = group.rows.size();
  const auto add = [&](const Entry& entry) {
    if (group.table.is_in_runs && (found.count == read.range.limit || !asks_for(read, entry.item.view()))) return;
    group.rows.emplace_back(keep(entry.item.view()), keep(entry.value.view()));
    ++found.count;
  };
  const Layout& layout = group.table.layout;
  const Entry last(layout, row);
  if (group.table.is_in_runs) {
    EarlierReader earlier(row.text(), Decoder(last.item.view()).ordered());
    while (found.count < read.range.limit && earlier.next()) add(Entry(layout, earlier));
  }
  add(last);
}

void View::take(Group& group, bool needed) {
  for (std::size_t index = 0; index < group.reads.size() && index <= group.cut_at; ++index) {
    Read& read = *group.reads[index];
    std::span found = std::span(group.rows).subspan(group.found[index].first, group.found[index].count);
    if (index == group.cut_at) {
      if (found.empty()) return;
      read.range.limit = found.size();
    }
    if (is_placeholder(read)) found = {};
    if (!needed && read.is_single && found.empty() && !read.table->large_column.empty()) {
      fetch_on_demand(read);
    } else {
      remember(read, found);
    }
  }
}

}  // namespace bida::store::postgres
