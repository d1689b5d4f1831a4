#include "store/workload.hpp"

#include <array>

#include "chat/tables.hpp"

namespace bida::test {
namespace {

using store::Layout;
using store::Table;
using Op = store::Change::Op;

constexpr std::array<std::uint64_t, 5> number_owners = {0, 1, 255, 256, (std::uint64_t{1} << 62U) - 1};
constexpr std::uint64_t middle_uuid = 1'000'000;
constexpr int most_attempts = 1000;

/// They ascend as `number` does.
std::string uuid_v7_of(std::uint64_t number) {
  constexpr std::uint64_t lowest_of_twelve_digits = 100'000'000'000;
  return "01900000-0000-7000-8000-" + std::to_string(lowest_of_twelve_digits + number);
}

bool is_number(const store::Column& column) {
  return column.type == store::Column::Type::number;
}

/// Each of its parts is `number` or `text`.
std::string item_of(const Layout& layout, std::uint64_t number, const std::string& text) {
  std::string item;
  for (const store::Column& part : layout.item) item += is_number(part) ? store::ordered(number) : text;
  return item;
}

/// `log` and those whose start the same row gives, in the schema's order. They are trimmed together.
std::vector<const Table*> logs_that_start_like(const Table& log) {
  std::vector<const Table*> logs;
  for (const Layout& layout : chat::schema()) {
    const bool shares_start = log.first_items != nullptr && layout.table->first_items == log.first_items;
    if (layout.table == &log || shares_start) logs.push_back(layout.table);
  }
  return logs;
}

/// Shows Table::first_items the row that a log's owner might get.
class OneRow final : public store::Source {
 public:
  explicit OneRow(std::optional<std::string_view> value) : value_(value) {}

  std::optional<std::string_view> get(const Table&, std::string_view, std::string_view) override { return value_; }
  void scan(const Table&, const store::Range&, const store::Visitor&) override {}
  std::uint64_t next_number() override { return 0; }
  std::string_view hash_key() override { return {}; }

 private:
  std::optional<std::string_view> value_;
};

}  // namespace

/// The commit that is being made.
class Workload::Draft {
 public:
  explicit Draft(const ModelStore& model) : before(model) {}

  /// Does nothing if the commit has that row already.
  void add(const Table& table, Op op, const std::string& owner, const std::string& item, std::string_view value = {}) {
    if (ops_.try_emplace({table.code, owner, item}, op).second) changes.add({&table, op, owner, item, value});
  }

  void trim(const Table& log, const std::string& owner, std::uint64_t last) {
    changes.add({&log, Op::trim, owner, store::ordered(trimmed_to(log, owner)), store::ordered(last)});
    trims_[{log.code, owner}] = last;
  }

  [[nodiscard]] std::vector<std::string> trimmed_owners(const Table& log) const {
    std::vector<std::string> owners;
    for (const auto& [trimmed, last] : trims_) {
      if (trimmed.first == log.code) owners.push_back(trimmed.second);
    }
    return owners;
  }

  // These three say how things are after the commit.
  [[nodiscard]] bool has(const Table& table, const std::string& owner, const std::string& item) const {
    const auto changed = ops_.find({table.code, owner, item});
    return changed == ops_.end() ? before.part(table, owner).rows.contains(item) : changed->second != Op::erase;
  }

  [[nodiscard]] std::uint64_t trimmed_to(const Table& log, const std::string& owner) const {
    const auto trimmed = trims_.find({log.code, owner});
    return trimmed == trims_.end() ? before.part(log, owner).trimmed_to : trimmed->second;
  }

  /// The log, if any, whose first_items() would be wrong if this row of `table` had `value`.
  [[nodiscard]] const Table* log_at_odds_with(const Table& table, const std::string& item,
                                              std::optional<std::string_view> value) const {
    OneRow row(value);
    for (const Layout& layout : chat::schema()) {
      const Table& log = *layout.table;
      if (log.first_items == nullptr || log.locked_by != &table) continue;
      if (log.first_items(row)(item) != store::ordered(trimmed_to(log, item) + 1)) return &log;
    }
    return nullptr;
  }

  const ModelStore& before;
  store::Changes changes;

 private:
  std::map<std::tuple<char, std::string, std::string>, Op> ops_;
  std::map<std::pair<char, std::string>, std::uint64_t> trims_;
};

// A row that says where a log starts follows that log's trim, and packed rows follow their owner's row.
store::Changes Workload::next(const ModelStore& before, store::Source& numbers) {
  Draft draft(before);
  for (const Layout& layout : chat::schema()) {
    if (layout.table->kind != Table::Kind::log) continue;
    const std::set<std::string> owners = {any_owner(*layout.table), any_owner(*layout.table)};
    for (const std::string& owner : owners) change_log(draft, layout, owner);
  }
  for (const Layout& layout : chat::schema()) {
    const Table& table = *layout.table;
    if (table.kind == Table::Kind::blobs) {
      change_blobs(draft, table, numbers);
    } else if (table.is_numbered) {
      change_numbered_queue(draft, layout);
    } else if (table.kind != Table::Kind::log && !table.is_packed) {
      change_rows(draft, layout);
    }
  }
  for (const Layout& layout : chat::schema()) {
    if (layout.table->is_packed) change_rows(draft, layout);
  }
  return std::move(draft.changes);
}

std::string Workload::any_owner(const Table& table) {
  if (!table.has_owners()) return "";
  return is_number(table.owner) ? store::ordered(number_owners.at(random_.below(number_owners.size())))
                                : random_.name();
}

// SQL's numbers have a sign, so those of one column sort as bytes do only if they agree in their top bit.
std::string Workload::any_item(const Layout& layout) {
  const bool is_inverted = layout.table == &chat::SortedChat::table;
  std::string item;
  for (const store::Column& part : layout.item) {
    const std::uint64_t number = random_.one_in(2) ? random_.below(3) : random_.number();
    item += is_number(part) ? store::ordered(is_inverted ? ~number : number) : random_.name();
  }
  return item;
}

std::pair<std::string, std::string> Workload::any_key(const Draft& draft, const Layout& layout) {
  const std::string owner = any_owner(*layout.table);
  const ModelStore::Rows& rows = draft.before.part(*layout.table, owner).rows;
  if (rows.empty() || random_.one_in(2)) return {owner, any_item(layout)};
  return {owner, std::next(rows.begin(), static_cast<std::ptrdiff_t>(random_.below(rows.size())))->first};
}

void Workload::change_blobs(Draft& draft, const Table& table, store::Source& numbers) {
  const ModelStore::Rows& blobs = draft.before.part(table).rows;
  for (std::uint64_t count = blobs.empty() ? 0 : random_.below(3); count > 0; --count) {
    const auto overwritten = std::next(blobs.begin(), static_cast<std::ptrdiff_t>(random_.below(blobs.size())));
    draft.add(table, Op::put, "", overwritten->first, R"("recalled":true)");
  }
  for (std::uint64_t count = random_.one_in(16) ? 60 : 1 + random_.below(4); count > 0; --count) {
    const std::uint64_t number = numbers.next_number();
    const std::string padding(random_.one_in(100) ? 40'000 : random_.below(random_.one_in(10) ? 2000 : 100), 'x');
    draft.add(table, Op::insert, "", store::ordered(number),
              protocol::joined(content_mark, std::to_string(number), ".é", padding));
  }
}

void Workload::change_log(Draft& draft, const Layout& layout, const std::string& owner) {
  const Table& log = *layout.table;
  const ModelStore::Part& stored = draft.before.part(log, owner);
  const bool starts_with_number = is_number(layout.item.front());
  std::uint64_t last = stored.trimmed_to;
  if (starts_with_number && !stored.rows.empty()) last = store::Decoder(stored.rows.rbegin()->first).ordered();

  last = std::max(last, draft.trimmed_to(log, owner));
  const std::vector<const Table*> siblings = logs_that_start_like(log);
  if (starts_with_number && layout.item.size() == 1 && log.has_owners() && &log == siblings.front() &&
      random_.one_in(4)) {
    // It may go one past the last row, as at the end of a user's deletion.
    const std::uint64_t trim_to = stored.trimmed_to + 1 + random_.below(last - stored.trimmed_to + 1);
    for (const Table* sibling : siblings) draft.trim(*sibling, owner, trim_to);
    last = std::max(last, trim_to);
  } else if (log.put_code != 0) {
    for (const auto& [item, value] : stored.rows) {
      if (random_.one_in(stored.rows.size() + 1)) draft.add(log, Op::put, owner, item, random_.value(log));
    }
  }
  for (std::uint64_t count = random_.one_in(32) ? 100 : random_.below(4); count > 0; --count) {
    const std::string item = item_of(layout, ++last, uuid_v7_of(middle_uuid + ++serial_));
    const bool inserts = log.may_be_inserted == nullptr || log.may_be_inserted(item);
    draft.add(log, inserts ? Op::insert : Op::put, owner, item, random_.value(log));
  }
  if (log.put_code == 0 || starts_with_number || random_.one_in(2)) return;
  // A row that was never inserted, below those that were or of another form.
  const std::string item = random_.one_in(2) ? uuid_v7_of(middle_uuid - ++serial_) : random_.name();
  draft.add(log, Op::put, owner, item, random_.value(log));
}

void Workload::change_numbered_queue(Draft& draft, const Layout& layout) {
  const Table& queue = *layout.table;
  for (std::uint64_t count = random_.below(3); count > 0; --count) {
    const auto [owner, item] = any_key(draft, layout);
    if (draft.before.part(queue, owner).rows.contains(item)) draft.add(queue, Op::erase, owner, item);
  }
  // Their numbers are the store's to give, so two of them may have the same key here.
  for (std::uint64_t count = random_.below(4); count > 0; --count) {
    const std::string owner = any_owner(queue);
    const std::string item = any_item(layout);
    draft.changes.add({&queue, Op::insert, owner, item, random_.value(queue)});
  }
}

void Workload::change_rows(Draft& draft, const Layout& layout) {
  const Table& table = *layout.table;
  for (const Layout& other : chat::schema()) {
    if (other.table->first_items == nullptr || other.table->locked_by != &table) continue;
    for (const std::string& owner : draft.trimmed_owners(*other.table)) write_row(draft, table, "", owner);
  }
  const auto is_orphan = [&](const std::string& owner) {
    return table.is_packed && !draft.has(*table.locked_by, "", owner);
  };
  for (const auto& [owner, stored] : draft.before.parts(table)) {
    if (!is_orphan(owner)) continue;
    for (const auto& [item, value] : stored.rows) draft.add(table, Op::erase, owner, item);
  }
  for (std::uint64_t count = random_.below(table.is_packed ? 8 : 4); count > 0; --count) {
    const auto [owner, item] = any_key(draft, layout);
    if (is_orphan(owner)) continue;
    if (random_.one_in(4) && draft.log_at_odds_with(table, item, std::nullopt) == nullptr) {
      draft.add(table, Op::erase, owner, item);
    } else {
      write_row(draft, table, owner, item);
    }
  }
}

// No declaration says which field a log's first_items() reads. So this tries records until one has the right number.
void Workload::write_row(Draft& draft, const Table& table, const std::string& owner, const std::string& item) {
  std::string value = random_.value(table);
  for (int attempts = 0; const Table* log = draft.log_at_odds_with(table, item, value); ++attempts) {
    if (attempts == most_attempts) throw std::logic_error("no record fits the start of " + std::string(log->name));
    value = random_.value(table, draft.trimmed_to(*log, item) + random_.below(2));
  }
  const bool inserts = table.lock_order == 0 && !draft.has(table, owner, item) && !random_.one_in(3);
  draft.add(table, inserts ? Op::insert : Op::put, owner, item, value);
}

}  // namespace bida::test
