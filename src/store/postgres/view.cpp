#include "store/postgres/view.hpp"

#include <algorithm>
#include <map>

#include "store/encoding.hpp"

namespace bida::store::postgres {
namespace {

/// A rehearsal sees no data, so nothing has stopped it from asking for far more than the work will get through. What
/// lies past this many rows of one table is left for the next rehearsal.
constexpr std::size_t rows_per_rehearsal = 16384;
/// So many of a packed table's rows come with their owner's row, which is all of a small group's members.
constexpr std::size_t rows_read_ahead = 16;
constexpr std::size_t no_row_limit = INT64_MAX;

}  // namespace

void View::fetch(std::vector<Read> reads, bool needed) {
  const bool is_bounded = !needed && reads.size() > 1;
  add_packed_rows(reads);
  std::map<std::string_view, Group> groups;
  for (Read& read : reads) {
    const Statements& table = common_.tables[*read.table];
    const std::string& get = needed ? table.get : table.get_if_small;
    const std::string& scan = read.range.to.empty() ? table.scan : table.scan_up_to;
    groups[read.is_single ? get : scan].reads.push_back(std::move(read));
  }
  for (auto& [sql, group] : groups) {
    group.row_limit = is_bounded ? rows_per_rehearsal : no_row_limit;
    send(std::string(sql), group);
  }
  connection_.wait();
  for (auto& [sql, group] : groups) take(group, needed);
}

void View::add_packed_rows(std::vector<Read>& reads) const {
  const std::size_t asked = reads.size();
  for (const auto& [code, statements] : common_.tables.all()) {
    const Table* table = statements.layout.table;
    for (std::size_t index = 0; table->is_packed && index < asked; ++index) {
      if (!reads[index].is_single || reads[index].table != table->locked_by) continue;
      reads.push_back({table, {.owner = reads[index].range.from, .limit = rows_read_ahead}});
    }
  }
}

void View::send(const std::string& sql, Group& group) {
  const Read& first = group.reads.front();
  const Statements& table = common_.tables[*first.table];
  const std::vector<Column>& item = table.layout.item;
  std::vector<Column> parameters = table.key;
  if (!first.range.to.empty()) parameters.insert(parameters.end(), item.begin(), item.end());
  if (!first.is_single) parameters.push_back({"limit", Column::Type::number});

  Arrays cells(parameters);
  for (const Read& read : group.reads) {
    cells.key(table.owner, read.range.owner);
    cells.key(item, read.range.from);
    if (!read.range.to.empty()) cells.key(item, read.range.to);
    if (!read.is_single) cells.number(std::min(read.range.limit, no_row_limit));
  }
  Arguments arguments = cells.take();
  arguments.push_back(ordered(group.row_limit));
  group.found.resize(group.reads.size());
  connection_.send(sql, arguments, [&group, &table](Row& row) {
    Rows& found = group.found.at(row.number() - 1);
    protocol::Buffer item_bytes;
    protocol::Buffer value_bytes;
    table.layout.from_cells(row, item_bytes, value_bytes);
    found.emplace_back(item_bytes.view(), value_bytes.view());
  });
}

// Rows come in the order of the reads. So if the limit was reached, the read at which it was is known in part, and
// those after it not at all.
void View::take(Group& group, bool needed) {
  std::size_t rows = 0;
  for (std::size_t index = 0; index < group.reads.size() && rows < group.row_limit; ++index) {
    Read& read = group.reads[index];
    Rows& found = group.found[index];
    rows += found.size();
    if (rows == group.row_limit) read.range.limit = found.size();
    if (is_placeholder(read)) found.clear();
    if (!needed && read.is_single && found.empty() && !read.table->large_column.empty()) {
      fetch_on_demand(read);
    } else {
      remember(read, std::move(found));
    }
  }
}

}  // namespace bida::store::postgres
