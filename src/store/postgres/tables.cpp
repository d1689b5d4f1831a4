#include "store/postgres/tables.hpp"

#include <functional>

namespace bida::store::postgres {
namespace {

using Columns = std::vector<Table::Column>;
/// Is given a column and its parameter: `$1` for the first.
using Term = std::function<std::string(const std::string& name, const std::string& type, const std::string& parameter)>;

std::string terms(const Columns& columns, std::string_view separator, const Term& term) {
  std::string list;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (index > 0) list += separator;
    list += term(std::string(columns[index].name), std::string(columns[index].type), "$" + std::to_string(index + 1));
  }
  return list;
}

std::string names_of(const Columns& columns) {
  return terms(columns, ", ", [](auto& name, auto&, auto&) { return name; });
}

Columns all_columns(const Table& table) {
  Columns all = table.key;
  all.insert(all.end(), table.rest.begin(), table.rest.end());
  return all;
}

/// An array within a row travels as text.
bool is_array(const std::string& type) {
  return type.ends_with("[]");
}

}  // namespace

std::string Table::select(std::string_view clauses) const {
  const std::string columns = terms(all_columns(*this), ", ", [](auto& column, auto& type, auto&) {
    return is_array(type) ? "to_json(" + column + ")::text" : column;
  });
  return "SELECT " + columns + " FROM " + std::string(name) + " " + std::string(clauses);
}

// OFFSET keeps the planner from turning the look-ups into a join of its own choosing.
std::string Table::select_each(std::string_view wanted, std::string_view clauses) const {
  return "SELECT found.* FROM " + std::string(wanted) + ", LATERAL (" + select(clauses) + " OFFSET 0) found";
}

// With `unnest` in the select list the rows stream; in FROM each array would first be copied.
std::string Table::insert() const {
  const Columns all = all_columns(*this);
  const std::string values = terms(all, ", ", [](auto&, auto& type, auto& parameter) {
    return "unnest(" + parameter + "::" + (is_array(type) ? "text[])::" + type : type + "[])");
  });
  return "INSERT INTO " + std::string(name) + " (" + names_of(all) + ") SELECT " + values;
}

std::string Table::upsert() const {
  const std::string updates =
      terms(rest, ", ", [](auto& column, auto&, auto&) { return column + " = excluded." + column; });
  return insert() + " ON CONFLICT (" + names_of(key) + ") DO " + (rest.empty() ? "NOTHING" : "UPDATE SET " + updates);
}

std::string Table::erase() const {
  return "DELETE FROM " + std::string(name) + " WHERE " +
         terms(key, " AND ", [](auto& column, auto&, auto& parameter) { return column + " = " + parameter; });
}

}  // namespace bida::store::postgres
