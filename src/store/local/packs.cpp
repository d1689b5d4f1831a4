// A pack is its mark, its record, and each row's code, item and value. All but the code have their length first.

#include "store/local/packs.hpp"

#include <algorithm>

#include "store/local/keys.hpp"

namespace bida::store {
namespace {

/// No record starts so: it would be the number 0, in two bytes where one does.
constexpr std::string_view pack_mark("\x80\0", 2);
constexpr std::size_t most_packs_remembered = 32768;
constexpr std::size_t usual_rows = 2;

}  // namespace

std::optional<Pack> Pack::parse(std::string_view value) {
  if (!value.starts_with(pack_mark)) return std::nullopt;
  Decoder in(value.substr(pack_mark.size()));
  Pack pack{in.sized()};
  pack.rows.reserve(usual_rows);
  while (!in.done()) pack.rows.push_back({in.take(1)[0], in.sized(), in.sized()});
  return pack;
}

void Pack::write_to(protocol::Buffer& out) const {
  out.append(pack_mark);
  append_sized(out, record.value_or(""));
  for (const Row& row : rows) {
    out.append(std::string_view(&row.code, 1));
    append_sized(out, row.item);
    append_sized(out, row.value);
  }
}

void Pack::apply(const Change& change) {
  const bool erases = change.op == Change::Op::erase;
  if (!change.table->is_packed) {
    record = erases ? std::nullopt : std::optional(change.value);
    return;
  }
  const auto place_of = [](const Row& row) { return std::pair(row.code, row.item); };
  const Row changed{change.table->code, change.item, change.value};
  auto place = std::ranges::lower_bound(rows, place_of(changed), {}, place_of);
  if (place != rows.end() && place_of(*place) == place_of(changed)) place = rows.erase(place);
  if (!erases) rows.insert(place, changed);
}

// A row that is stored alone stays so. That is one which an upgrade could not pack, because its rows were damaged.
Packs::Entry* Packs::entry_of(const Table& table, std::string_view owner, std::string_view item) {
  const Table& parent = table.is_packed ? *table.locked_by : table;
  const std::string_view parent_item = table.is_packed ? owner : item;
  if (parent.packs == nullptr || !parent.packs(parent_item)) return nullptr;

  const bool is_latest = latest_ != nullptr && latest_->first[0] == parent.code &&
                         std::string_view(latest_->first).substr(1) == parent_item;
  if (!is_latest) {
    std::string key = key_of(parent, "", parent_item);
    auto known = entries_.find(key);
    if (known == entries_.end()) {
      Entry entry{.pack = Pack()};
      if (const std::optional<std::string_view> stored = index_.get(key)) {
        entry.stored.assign(stored->begin(), stored->end());
        entry.pack = Pack::parse({entry.stored.data(), entry.stored.size()});
      }
      known = entries_.emplace(std::move(key), std::move(entry)).first;
    }
    latest_ = &*known;
  }
  return latest_->second.pack ? &latest_->second : nullptr;
}

bool Packs::edit(const Change& change) {
  Entry* entry = entry_of(*change.table, change.owner, change.item);
  if (entry == nullptr) return false;
  if (!entry->is_changed) changed_.push_back(latest_);
  entry->is_changed = true;
  entry->pack->apply(change);
  return true;
}

void Packs::finish(Edits& edits) {
  protocol::Buffer value;
  for (const Entries::value_type* changed : changed_) {
    const Pack& pack = *changed->second.pack;
    if (pack.record) {
      value.cut(0);
      pack.write_to(value);
      edits.put(changed->first, value.view());
    } else {
      protocol::invariant(pack.rows.empty(), "packed rows exist only while their owner's row does");
      edits.erase(changed->first);
    }
  }
}

void Packs::trim() {
  if (entries_.size() > most_packs_remembered) forget();
}

void Packs::forget() {
  // Unlike clear(), this does not cost a small commit the buckets of an earlier large one.
  entries_ = Entries();
  latest_ = nullptr;
  changed_.clear();
}

}  // namespace bida::store
