#include "store/model_store.hpp"

#include <iomanip>
#include <sstream>

#include "chat/tables.hpp"

namespace bida::test {
namespace {

using RowList = std::vector<std::pair<std::string, std::string>>;

constexpr std::size_t short_page = 2;
/// A row of a numbered queue has a number from here on until its real one is known. So it comes after the older rows.
constexpr std::uint64_t first_made_up_number = std::uint64_t{1} << 62U;

std::string without_number(const std::string& item) {
  return item.substr(0, item.size() - sizeof(std::uint64_t));
}

RowList scanned(store::Source& source, const store::Table& table, const store::Range& range) {
  RowList rows;
  source.scan(table, range, [&](std::string_view item, std::string_view value) {
    rows.emplace_back(item, value);
    return true;
  });
  return rows;
}

/// Each made-up number gives way to that of the row which has the same place in `actual`.
ModelStore::Rows with_real_numbers(const ModelStore::Rows& rows, const RowList& actual) {
  if (actual.size() != rows.size()) return rows;
  ModelStore::Rows numbered;
  auto real = actual.begin();
  for (const auto& [item, value] : rows) {
    const std::string start = without_number(item);
    const bool is_made_up = item >= start + store::ordered(first_made_up_number);
    numbered[is_made_up && without_number(real->first) == start ? real->first : item] = value;
    ++real;
  }
  return numbered;
}

/// Compares the reads of one owner's rows. It goes on after a wrong one, since a rehearsal must come to them all.
class PartCheck {
 public:
  PartCheck(store::Source& actual, const store::Table& table, const std::string& owner, const ModelStore::Part& part,
            std::string& first_wrong)
      : actual_(actual), table_(table), owner_(owner), part_(part), first_wrong_(first_wrong) {
    if (part.trimmed_to > 0) lowest_ = store::ordered(part.trimmed_to + 1);
    if (table.is_numbered) numbered_ = with_real_numbers(part.rows, scanned(actual, table, {owner}));
  }

  void gets() {
    for (const auto& [item, value] : rows()) expect(actual_.get(table_, owner_, item) == value, "get()", item);
    // A blob that is asked for and is not there counts as damage.
    if (table_.kind == store::Table::Kind::blobs) return;
    for (const std::string& item : part_.mentioned) {
      if (item >= lowest_ && !rows().contains(item)) expect(!actual_.get(table_, owner_, item), "get()", item);
    }
  }

  void whole_scan() { expect_scan(lowest_, "", SIZE_MAX); }

  void limited_scans() {
    expect_scan(lowest_, "", 0);
    expect_scan(lowest_, "", 1);
    for (const std::string& from : bounds()) expect_scan(from, "", short_page);
    std::size_t visits = 0;
    actual_.scan(table_, {owner_, lowest_, "", short_page}, [&](std::string_view, std::string_view) {
      ++visits;
      return false;
    });
    expect(visits == std::min<std::size_t>(rows().size(), 1), "a scan() that its visitor ends", lowest_);
  }

  void bounded_scans() {
    const std::vector<std::string> items = bounds();
    std::string from = lowest_;
    for (const std::string& to : items) expect_scan(std::exchange(from, to), to, SIZE_MAX);
    if (!items.empty()) expect_scan(lowest_, items.back(), short_page);
  }

 private:
  [[nodiscard]] const ModelStore::Rows& rows() const { return table_.is_numbered ? numbered_ : part_.rows; }

  /// A few items, ascending, of which some may have no row.
  [[nodiscard]] std::vector<std::string> bounds() const {
    std::set<std::string> items;
    if (!rows().empty()) {
      items = {std::next(rows().begin(), std::ssize(rows()) / 2)->first, rows().rbegin()->first};
    }
    if (!part_.mentioned.empty()) items.insert(*std::next(part_.mentioned.begin(), std::ssize(part_.mentioned) / 3));
    return {items.lower_bound(lowest_), items.end()};
  }

  void expect_scan(const std::string& from, const std::string& to, std::size_t limit) {
    RowList expected;
    for (auto row = rows().lower_bound(from); row != rows().end() && expected.size() < limit; ++row) {
      if (!to.empty() && row->first >= to) break;
      expected.emplace_back(*row);
    }
    if (scanned(actual_, table_, {owner_, from, to, limit}) == expected) return;
    expect(false, "scan() up to '" + escaped(to) + "' with the limit " + std::to_string(limit), from);
  }

  void expect(bool is_right, std::string_view read, std::string_view item) {
    if (is_right || !first_wrong_.empty()) return;
    first_wrong_ =
        protocol::joined(read, " is wrong in ", table_.name, " of '", escaped(owner_), "' at '") + escaped(item) + "'";
  }

  store::Source& actual_;
  const store::Table& table_;
  const std::string& owner_;
  const ModelStore::Part& part_;
  std::string& first_wrong_;
  std::string lowest_;  ///< what is trimmed is never asked for again
  ModelStore::Rows numbered_;
};

}  // namespace

std::string escaped(std::string_view bytes) {
  std::ostringstream text;
  for (const unsigned char byte : bytes) {
    if (std::isalnum(byte) != 0) {
      text << byte;
    } else {
      text << '%' << std::hex << std::setw(2) << std::setfill('0') << unsigned{byte};
    }
  }
  return text.str();
}

const ModelStore::Parts& ModelStore::parts(const store::Table& table) const {
  static const Parts none;
  const auto found = tables_.find(table.code);
  return found == tables_.end() ? none : found->second;
}

const ModelStore::Part& ModelStore::part(const store::Table& table, const std::string& owner) const {
  static const Part none;
  const auto found = parts(table).find(owner);
  return found == parts(table).end() ? none : found->second;
}

void ModelStore::expect_absent(const store::Changes& changes) {
  changes.for_each([&](const store::Change& change) {
    tables_[change.table->code][std::string(change.owner)].mentioned.emplace(change.item);
  });
}

void ModelStore::apply(const store::Changes& changes) {
  using enum store::Change::Op;
  expect_absent(changes);
  changes.for_each([&](const store::Change& change) {
    Part& changed = tables_[change.table->code][std::string(change.owner)];
    const std::string item(change.item);
    if (change.op == erase) {
      changed.rows.erase(item);
    } else if (change.op == trim) {
      changed.rows.erase(changed.rows.upper_bound(item), changed.rows.upper_bound(std::string(change.value)));
      changed.trimmed_to = store::Decoder(change.value).ordered();
    } else if (change.table->is_numbered) {
      changed.rows[without_number(item) + store::ordered(first_made_up_number + ++numbers_made_up_)] = change.value;
    } else {
      changed.rows[item] = change.value;
    }
  });
}

void ModelStore::learn_numbers(store::Store& actual) {
  actual.read_once([&](store::Source& source) {
    for (const store::Layout& layout : chat::schema()) {
      if (!layout.table->is_numbered) continue;
      for (auto& [owner, queue] : tables_[layout.table->code]) {
        queue.rows = with_real_numbers(queue.rows, scanned(source, *layout.table, {owner}));
      }
    }
  });
}

std::string ModelStore::difference(store::Store& actual) const {
  for (const store::Layout& layout : chat::schema()) {
    if (!layout.table->is_numbered) continue;
    for (const auto& [owner, queue] : parts(*layout.table)) {
      if (actual.queue_length(*layout.table, owner) == queue.rows.size()) continue;
      return protocol::joined("queue_length() is wrong in ", layout.table->name, " of '", escaped(owner), "'");
    }
  }
  return first_wrong_read(actual, Call::read);
}

std::string ModelStore::difference_in_transaction(store::Store& actual) const {
  return first_wrong_read(actual, Call::transact);
}

// Each kind of read gets a Source of its own, or one that remembers rows would answer it from those of another kind.
std::string ModelStore::first_wrong_read(store::Store& actual, Call call) const {
  std::string wrong;
  for (const Reads reads : {Reads::gets, Reads::whole_scans, Reads::limited_scans, Reads::bounded_scans}) {
    const auto compare = [&](store::Source& source) {
      wrong = first_wrong_read(source, call, reads);
      return store::Changes();
    };
    if (call == Call::read) {
      actual.read_once(compare);
    } else {
      actual.transact(compare);
    }
    if (!wrong.empty()) break;
  }
  return wrong;
}

std::string ModelStore::first_wrong_read(store::Source& actual, Call call, Reads reads) const {
  std::string wrong;
  for (const store::Layout& layout : chat::schema()) {
    // On PostgreSQL such a scan also finds the absent rows that its transaction has locked, with default values.
    const bool shows_placeholders = call == Call::transact && layout.table->lock_order > 0;
    if (reads != Reads::gets && (layout.table->kind == store::Table::Kind::blobs || shows_placeholders)) continue;
    for (const auto& [owner, expected] : parts(*layout.table)) {
      PartCheck check(actual, *layout.table, owner, expected, wrong);
      if (reads == Reads::gets) check.gets();
      if (reads == Reads::whole_scans) check.whole_scan();
      if (reads == Reads::limited_scans) check.limited_scans();
      if (reads == Reads::bounded_scans) check.bounded_scans();
    }
  }
  return wrong;
}

}  // namespace bida::test
