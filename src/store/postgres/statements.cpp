#include "store/postgres/statements.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "store/postgres/runs.hpp"

namespace bida::store::postgres {
namespace {

using Columns = std::vector<Column>;

/// A cell of Table::large_column is small up to this size.
constexpr std::size_t small_cell_bytes = 2048;

/// A queue is read from its start, where its dead rows pile up. Shrinking it would lock out the commits that add to it.
constexpr std::string_view queue_storage = " WITH (autovacuum_vacuum_scale_factor = 0, vacuum_truncate = false)";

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

std::string select(const Statements& table, std::string_view clauses) {
  return fmt::format("SELECT {} FROM {} WHERE {}", list(table.layout.item + table.fields, "{read}"), table.name,
                     clauses);
}

std::string select_each(const Statements& table, const Columns& parameters, std::string_view clauses) {
  return fmt::format("SELECT w.place, found.* FROM {} LIMIT ${}", for_each(parameters, select(table, clauses)),
                     parameters.size() + 1);
}

std::string get_each(const Statements& table, const std::string& more_clauses) {
  if (table.key.size() == 1) return select(table, list(table.key, "{name} = ANY ({array})") + more_clauses);
  return select_each(table, table.key, compare(table.key, "=", 1) + more_clauses);
}

std::string scan_each(const Statements& table, bool has_end) {
  const Columns& item = table.layout.item;
  Columns parameters = table.key;
  std::string clauses = compare(table.owner, "=", 1) + " AND " + compare(item, ">=", table.owner.size() + 1);
  if (has_end) {
    clauses += " AND " + compare(item, "<", parameters.size() + 1);
    parameters = parameters + item;
  }
  parameters.push_back({"limit", Column::Type::number});
  return select_each(table, parameters,
                     fmt::format("{} ORDER BY {} LIMIT w.p{}", clauses, list(item), parameters.size()));
}

constexpr std::string_view earlier_lines = "string_to_array(earlier, E'\\n')";

/// The first run that stays may begin with entries that go.
std::string trim_of(const Statements& table) {
  std::string rows = fmt::format("DELETE FROM {0} WHERE {1} = $1 AND {2} > $2 AND {2} <= $3", table.name,
                                 list(table.owner), list(table.layout.item));
  if (!table.is_in_runs) return rows;
  return fmt::format(R"(
      WITH whole AS ({rows})
      UPDATE {table} SET earlier = array_to_string(({lines})[cardinality({lines}) - ({item} - $3) + 2 :], E'\n')
      WHERE {owner} = $1 AND {item} = (SELECT min({item}) FROM {table} WHERE {owner} = $1 AND {item} > $3)
      AND {item} - cardinality({lines}) <= $3)",
                     fmt::arg("rows", rows), fmt::arg("table", table.name), fmt::arg("lines", earlier_lines),
                     fmt::arg("owner", list(table.owner)), fmt::arg("item", list(table.layout.item)));
}

/// What the view of a table of runs shows in that column for one `line` of the earlier entries.
std::string column_of_line(const Statements& table, const std::string& name) {
  if (name == table.layout.item.front().name) return name + " - cardinality(lines) - 1 + place";
  const Columns& fields = table.layout.fields;
  const auto field = std::ranges::find(fields, name, &Column::name);
  if (field == fields.end()) return name;
  std::string cell = fmt::format("split_part(line, E'\\t', {})", field - fields.begin() + 1);
  if (field->type == Column::Type::text) return cell;
  return fmt::format("coalesce(nullif({}, ''), '0')::{}", cell, sql_type(field->type).declared);
}

/// Shows a table of runs under the log's own name, with a row for each entry, to all who may read that table.
std::string view_of_runs(const Statements& table, std::vector<std::string> columns) {
  const Columns shown = table.key + table.layout.fields;
  std::erase_if(columns, [&](const std::string& name) { return std::ranges::count(shown, name, &Column::name) == 0; });
  std::vector<std::string> of_line;
  of_line.reserve(columns.size());
  for (const std::string& name : columns) of_line.push_back(column_of_line(table, name));
  return fmt::format(R"(
      CREATE OR REPLACE VIEW {view} AS SELECT {columns} FROM {table} UNION ALL
        SELECT {of_line} FROM {table}, {lines} lines, unnest(lines) WITH ORDINALITY entry (line, place);
      COMMENT ON VIEW {view} IS 'A row for each entry of {table}.';
      COMMENT ON COLUMN {table}.earlier IS 'The entries just before this one, a line for each. {view} shows them.';
      DECLARE reader text; BEGIN
        FOR reader IN SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
            FROM pg_class, aclexplode(relacl) WHERE oid = '{table}'::regclass AND privilege_type = 'SELECT' LOOP
          EXECUTE 'GRANT SELECT ON {view} TO ' || reader;
        END LOOP;
      END;)",
                     fmt::arg("view", table.layout.table->name), fmt::arg("table", table.name),
                     fmt::arg("columns", fmt::to_string(fmt::join(columns, ", "))),
                     fmt::arg("of_line", fmt::to_string(fmt::join(of_line, ", "))), fmt::arg("lines", earlier_lines));
}

bool fits_in_a_line(const Column& field) {
  return field.type == Column::Type::text || field.type == Column::Type::number || field.type == Column::Type::flag;
}

// A key's bytes are also how PostgreSQL takes a text or a number.
Arguments keys_of(const Statements& table, std::span<const Change> changes) {
  Arrays cells(table.key);
  for (const Change& change : changes) {
    cells.key(table.owner, change.owner);
    cells.key(table.layout.item, change.item);
  }
  return cells.take();
}

Arguments rows_of(const Statements& table, std::span<const Change> changes) {
  Arrays cells(table.written);
  EarlierWriter earlier(table.layout);
  while (!changes.empty()) {
    const std::size_t count = table.is_in_runs ? earlier.take_run(changes) : 1;
    const Change& last = changes[count - 1];
    cells.key(table.owner, last.owner);
    cells.key(table.new_item, last.item);
    table.layout.to_cells(last.value, cells);
    if (table.is_in_runs) cells.text(earlier.lines());
    changes = changes.subspan(count);
  }
  return cells.take();
}

}  // namespace

Statements::Statements(const Layout& declared)
    : layout(declared),
      is_in_runs(!declared.table->runs_name.empty()),
      name(is_in_runs ? declared.table->runs_name : declared.table->name),
      new_item(declared.item),
      fields(declared.fields) {
  const Table& table = *layout.table;
  if (table.has_owners()) owner = {table.owner};
  if (table.is_numbered) new_item.pop_back();
  if (is_in_runs) {
    protocol::invariant(table.put_code == 0 && std::ranges::all_of(fields, fits_in_a_line),
                        "a log in runs takes no puts, and its fields are text, numbers and flags");
    fields.push_back(earlier_column);
  }
  key = owner + layout.item;
  written = owner + new_item + fields;

  get = get_each(*this, "");
  const std::string is_small =
      fmt::format(" AND coalesce(octet_length({}), 0) <= {}", table.large_column, small_cell_bytes);
  get_if_small = table.large_column.empty() ? get : get_each(*this, is_small);
  if (table.kind == Table::Kind::blobs) {
    between_if_small = select(*this, list(key) + " BETWEEN $1 AND $2" + (table.large_column.empty() ? "" : is_small));
  }
  scan = scan_each(*this, false);
  scan_up_to = scan_each(*this, true);

  // With `unnest` in the select list the rows stream; in FROM each array would first be copied.
  const auto insert_of = [&](const Columns& columns) {
    return fmt::format("INSERT INTO {} ({}) SELECT {}", name, list(columns), list(columns, "{written}"));
  };
  const auto or_update = [&](const Columns& columns) {
    const std::string action = columns.empty() ? "NOTHING" : "UPDATE SET " + list(columns, "{name} = excluded.{name}");
    return fmt::format(" ON CONFLICT ({}) DO {}", list(key), action);
  };
  // A row that is there is locked, though the update leaves it alone.
  lock = insert_of(key) + or_update(key) + " WHERE false RETURNING " + list(key);
  insert = insert_of(written);
  upsert = insert + or_update(fields);
  erase = fmt::format("DELETE FROM {} WHERE ctid = ANY (ARRAY(SELECT found.ctid FROM {}))", name,
                      for_each(key, fmt::format("SELECT ctid FROM {} WHERE {}", name, compare(key, "=", 1))));
  trim = trim_of(*this);
  count = fmt::format("SELECT count(*) FROM (SELECT FROM {} WHERE {} = $1 LIMIT 1000000) waiting", name,
                      table.has_owners() ? table.owner.name : "''");
}

Tables::Tables(const Schema& schema) {
  for (const Layout& layout : schema) statements_.emplace(layout.table->code, layout);
}

// A table's trims come after its inserts, as in Change::Op.
void Tables::send(Connection& database, const Changes& changes) const {
  std::map<std::pair<char, Change::Op>, std::vector<Change>> groups;
  changes.for_each([&](const Change& change) { groups[{change.table->code, change.op}].push_back(change); });
  for (const auto& [kind, group] : groups) {
    const auto [code, op] = kind;
    const Statements& table = statements_.at(code);
    if (op == Change::Op::trim) {
      for (const Change& trim : group) {
        database.send(table.trim, {std::string(trim.owner), std::string(trim.item), std::string(trim.value)});
      }
    } else if (op == Change::Op::erase) {
      database.send(table.erase, keys_of(table, group));
    } else {
      database.send(op == Change::Op::insert ? table.insert : table.upsert, rows_of(table, group));
    }
  }
}

std::string Tables::missing_from(Connection& database) const {
  std::map<std::string, std::vector<std::string>> present;
  database.send(R"(SELECT relname::text, attname::text FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
                   WHERE relnamespace = 'bida'::regnamespace AND relkind IN ('r', 'p') ORDER BY attnum)",
                {}, [&](Row& row) {
                  std::vector<std::string>& columns = present[std::string(row.text())];
                  columns.emplace_back(row.text());
                });
  database.wait();
  std::string script;
  for (const auto& [code, statements] : statements_) {
    const Table& table = *statements.layout.table;
    const std::size_t size_before = script.size();
    std::vector<std::string>& columns = present[std::string(statements.name)];
    // Each row of a plain log is a run of one entry, so none is rewritten.
    if (columns.empty() && statements.is_in_runs && present.contains(std::string(table.name))) {
      script += fmt::format("ALTER TABLE {} RENAME TO {};", table.name, statements.name);
      columns = present[std::string(table.name)];
    }
    if (columns.empty()) {
      script += fmt::format("CREATE TABLE {0} ({1}{2}, PRIMARY KEY ({3})){5}; COMMENT ON TABLE {0} IS $${4}$$;",
                            statements.name, list(statements.key, "{name} {declared}"),
                            table.is_numbered ? " GENERATED ALWAYS AS IDENTITY" : "", list(statements.key), table.holds,
                            table.kind == Table::Kind::queue ? queue_storage : "");
      for (const Column& column : statements.key) columns.emplace_back(column.name);
    }
    for (const Column& column : statements.fields) {
      if (std::ranges::count(columns, column.name) > 0) continue;
      const SqlType type = sql_type(column.type);
      script +=
          fmt::format("ALTER TABLE {} ADD COLUMN {} {} {};", statements.name, column.name, type.declared, type.absent);
      columns.emplace_back(column.name);
    }
    if (statements.is_in_runs && script.size() > size_before) script += view_of_runs(statements, columns);
  }
  return script;
}

}  // namespace bida::store::postgres
