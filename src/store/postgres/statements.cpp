#include "store/postgres/statements.hpp"

#include <fmt/format.h>

#include <set>

namespace bida::store::postgres {
namespace {

using Columns = std::vector<Column>;

/// A cell of Table::large_column is small up to this size.
constexpr std::size_t small_cell_bytes = 2048;

struct SqlType {
  std::string_view declared;
  std::string_view travelling;  ///< as an element of a parameter
  /// What the rows that were there before the column get, and those that an older release's nodes insert.
  std::string_view absent;
};

SqlType sql_type(Column::Type type) {
  switch (type) {
    case Column::Type::text:
      return {"text COLLATE \"C\"", "text", "NOT NULL DEFAULT ''"};
    case Column::Type::optional_text:
      return {"text", "text", "NULL"};
    case Column::Type::number:
      return {"bigint", "int8", "NOT NULL DEFAULT 0"};
    case Column::Type::numbers:
      // `unnest` would flatten an array of arrays.
      return {"bigint[]", "text", "NOT NULL DEFAULT '{}'"};
    case Column::Type::flag:
      return {"boolean", "bool", "NOT NULL DEFAULT false"};
    case Column::Type::bytes:
      return {"bytea", "bytea", "NOT NULL DEFAULT ''"};
  }
  return {};
}

Columns operator+(Columns first, const Columns& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// `pattern` for each column, with commas between. In it {name} is the column's, {n} its place counted from `first`,
/// {array} that parameter as an array, and {read} and {written} what turns its value into a cell and back.
std::string list(const Columns& columns, std::string_view pattern = "{name}", std::size_t first = 1) {
  std::vector<std::string> terms;
  for (const auto& [name, type] : columns) {
    const std::size_t place = first + terms.size();
    const bool is_list = type == Column::Type::numbers;
    const std::string array = fmt::format("${}::{}[]", place, sql_type(type).travelling);
    terms.push_back(fmt::format(fmt::runtime(pattern), fmt::arg("name", name), fmt::arg("n", place),
                                fmt::arg("array", array), fmt::arg("declared", sql_type(type).declared),
                                fmt::arg("read", fmt::format(fmt::runtime(is_list ? "to_json({})::text" : "{}"), name)),
                                fmt::arg("written", fmt::format("unnest({}){}", array, is_list ? "::int8[]" : ""))));
  }
  return fmt::format("{}", fmt::join(terms, ", "));
}

/// Runs `query` for each row of the arrays, whose cells it knows as w.p1, w.p2 and so on. OFFSET keeps the planner from
/// turning the look-ups into a join of its own choosing.
std::string for_each(const Columns& parameters, std::string_view query) {
  return fmt::format("unnest({}) WITH ORDINALITY w ({}, place), LATERAL ({} OFFSET 0) found",
                     list(parameters, "{array}"), list(parameters, "p{n}"), query);
}

/// Compares `columns` with the cells of `w` from the place `first` on.
std::string compare(const Columns& columns, std::string_view relation, std::size_t first) {
  return columns.empty() ? "true"
                         : fmt::format("({}) {} ({})", list(columns), relation, list(columns, "w.p{n}", first));
}

std::string select_each(const Layout& layout, const Columns& parameters, std::string_view clauses) {
  const std::string query = fmt::format("SELECT {} FROM {} WHERE {}", list(layout.item + layout.fields, "{read}"),
                                        layout.table->name, clauses);
  return fmt::format("SELECT w.place, found.* FROM {} LIMIT ${}", for_each(parameters, query), parameters.size() + 1);
}

std::string scan_each(const Layout& layout, const Columns& owner, bool has_end) {
  Columns parameters = owner + layout.item;
  std::string clauses = compare(owner, "=", 1) + " AND " + compare(layout.item, ">=", owner.size() + 1);
  if (has_end) {
    clauses += " AND " + compare(layout.item, "<", parameters.size() + 1);
    parameters = parameters + layout.item;
  }
  parameters.push_back({"limit", Column::Type::number});
  return select_each(layout, parameters,
                     fmt::format("{} ORDER BY {} LIMIT w.p{}", clauses, list(layout.item), parameters.size()));
}

}  // namespace

Statements::Statements(const Layout& declared) : layout(declared), new_item(declared.item) {
  const Table& table = *layout.table;
  if (table.has_owners()) owner = {table.owner};
  if (table.is_numbered) new_item.pop_back();
  key = owner + layout.item;
  written = owner + new_item + layout.fields;

  const std::string has_key = compare(key, "=", 1);
  get = select_each(layout, key, has_key);
  get_if_small = table.large_column.empty() ? get
                                            : select_each(layout, key,
                                                          fmt::format("{} AND coalesce(octet_length({}), 0) <= {}",
                                                                      has_key, table.large_column, small_cell_bytes));
  scan = scan_each(layout, owner, false);
  scan_up_to = scan_each(layout, owner, true);

  // With `unnest` in the select list the rows stream; in FROM each array would first be copied.
  const auto insert_of = [&](const Columns& columns) {
    return fmt::format("INSERT INTO {} ({}) SELECT {}", table.name, list(columns), list(columns, "{written}"));
  };
  const auto or_update = [&](const Columns& columns) {
    const std::string action = columns.empty() ? "NOTHING" : "UPDATE SET " + list(columns, "{name} = excluded.{name}");
    return fmt::format(" ON CONFLICT ({}) DO {}", list(key), action);
  };
  // A row that is there is locked, though the update leaves it alone.
  lock = insert_of(key) + or_update(key) + " WHERE false RETURNING " + list(key);
  insert = insert_of(written);
  upsert = insert + or_update(layout.fields);
  erase = fmt::format("DELETE FROM {} WHERE ctid = ANY (ARRAY(SELECT found.ctid FROM {}))", table.name,
                      for_each(key, fmt::format("SELECT ctid FROM {} WHERE {}", table.name, has_key)));
  trim = fmt::format("DELETE FROM {0} WHERE {1} = $1 AND {2} > $2 AND {2} <= $3", table.name, table.owner.name,
                     list(layout.item));
  count = fmt::format("SELECT count(*) FROM (SELECT FROM {} WHERE {} = $1 LIMIT 1000000) waiting", table.name,
                      table.owner.name);
}

Tables::Tables(const Schema& schema) {
  for (const Layout& layout : schema) statements_.emplace(layout.table->code, layout);
}

// A key's bytes are also how PostgreSQL takes a text or a number.
void Tables::send(Connection& database, const Changes& changes) const {
  std::map<std::pair<char, Change::Op>, Arrays> rows;
  std::vector<Change> trims;
  changes.for_each([&](const Change& change) {
    if (change.op == Change::Op::trim) {
      trims.push_back(change);
      return;
    }
    const Statements& table = (*this)[*change.table];
    const bool erases = change.op == Change::Op::erase;
    Arrays& cells = rows.try_emplace({change.table->code, change.op}, erases ? table.key : table.written).first->second;
    cells.key(table.owner, change.owner);
    cells.key(erases ? table.layout.item : table.new_item, change.item);
    if (!erases) table.layout.to_cells(change.value, cells);
  });
  for (auto& [group, cells] : rows) {
    const auto [code, op] = group;
    const Statements& table = statements_.at(code);
    const std::string& write = op == Change::Op::insert ? table.insert : table.upsert;
    database.send(op == Change::Op::erase ? table.erase : write, cells.take());
  }
  for (const Change& trim : trims) {
    database.send((*this)[*trim.table].trim,
                  {std::string(trim.owner), std::string(trim.item), std::string(trim.value)});
  }
}

std::string Tables::missing_from(Connection& database) const {
  std::set<std::pair<std::string, std::string>> present;
  database.send(R"(SELECT relname::text, attname::text FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
                   WHERE relnamespace = 'bida'::regnamespace)",
                {}, [&](Row& row) {
                  present.insert({std::string(row.text()), std::string(row.text())});
                });
  database.wait();
  std::string script;
  for (const auto& [code, statements] : statements_) {
    const Table& table = *statements.layout.table;
    const auto has = [&](const Column& column) {
      return present.contains({std::string(table.name), std::string(column.name)});
    };
    if (!has(statements.key.front())) {
      script +=
          fmt::format("CREATE TABLE {0} ({1}{2}, PRIMARY KEY ({3})); COMMENT ON TABLE {0} IS $${4}$$;", table.name,
                      list(statements.key, "{name} {declared}"),
                      table.is_numbered ? " GENERATED ALWAYS AS IDENTITY" : "", list(statements.key), table.holds);
    }
    for (const Column& column : statements.layout.fields) {
      if (has(column)) continue;
      const SqlType type = sql_type(column.type);
      script += fmt::format("ALTER TABLE {} ADD COLUMN {} {} {};", table.name, column.name, type.declared, type.absent);
    }
  }
  return script;
}

}  // namespace bida::store::postgres
