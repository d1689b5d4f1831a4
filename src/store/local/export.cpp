#include "store/local/export.hpp"

namespace bida::store {
namespace {

constexpr std::size_t export_part_bytes = protocol::mib;

}  // namespace

Export::Counts Export::run(const Schema& schema, const Sink& sink) {
  // With the whole journal in the tables, scans of the disk see everything.
  store_.start_checkpoint();
  disk_.await_checkpoint();
  sink_ = &sink;
  for (const Layout& layout : schema) counts_[layout.table] = 0;
  for (const Layout& layout : schema) {
    layout_ = &layout;
    if (layout.table->kind == Table::Kind::blobs) {
      add_blobs();
    } else if (layout.table->kind == Table::Kind::log) {
      add_log(*layout.table);
    } else {
      add_rows(*layout.table);
    }
  }
  hand_over();
  return counts_;
}

void Export::for_each_key(const Table& table, char code, const RowVisitor& visit) {
  const std::string prefix(1, code);
  disk_.scan(Space::index, prefix, end_of(prefix), [&](std::string_view key, std::string_view value) {
    Decoder in(key.substr(1));
    std::string_view owner;
    if (table.has_owners()) {
      owner = in.take(table.owner.type == Column::Type::number ? sizeof(std::uint64_t) : key.substr(1).find('\0'));
      in.take(1);
    }
    visit(owner, in.rest(), value);
    return true;
  });
}

void Export::add_rows(const Table& table) {
  for_each_key(table, table.code, [&](std::string_view owner, std::string_view item, std::string_view value) {
    const std::optional<Pack> pack = table.packs != nullptr ? Pack::parse(value) : std::nullopt;
    add(Change::Op::insert, owner, item, pack ? *pack->record : value);
  });
  if (!table.is_packed) return;
  const Table& parent = *table.locked_by;
  for_each_key(parent, parent.code, [&](std::string_view /*none*/, std::string_view owner, std::string_view value) {
    const Pack pack = Pack::parse(value).value_or(Pack());
    for (const Pack::Row& row : pack.rows) {
      if (row.code == table.code) add(Change::Op::insert, owner, row.item, row.value);
    }
  });
}

void Export::add_log(const Table& table) {
  const FirstItems first_items = table.first_items != nullptr ? table.first_items(store_) : nullptr;
  std::string last_owner;
  std::string first_item;
  const auto is_kept = [&](std::string_view owner, std::string_view item) {
    if (first_items && owner != last_owner) {
      last_owner = owner;
      first_item = first_items(owner);
    }
    return item >= first_item;
  };
  for_each_key(table, table.code, [&](std::string_view owner, std::string_view /*last*/, std::string_view entries) {
    for (RunReader run(entries); run.next();) {
      if (is_kept(owner, run.key())) add(Change::Op::insert, owner, run.key(), run.value());
    }
  });
  if (table.put_code == 0) return;
  // A row may appear only once in a part.
  hand_over();
  for_each_key(table, table.put_code, [&](std::string_view owner, std::string_view item, std::string_view value) {
    if (!is_kept(owner, item)) return;
    if (store_.get_inserted(table, owner, item)) --counts_[&table];
    add(Change::Op::put, owner, item, value);
  });
}

// A block's key is its first id alone, and a long body's has more after it.
void Export::add_blobs() {
  disk_.scan(Space::bodies, ordered(0), ordered(UINT64_MAX), [&](std::string_view key, std::string_view value) {
    Decoder in(key);
    std::uint64_t id = in.ordered();
    if (!in.done()) {
      add(Change::Op::insert, "", ordered(id), value);
      return true;
    }
    for (const std::string_view body : Bodies::slots_of(value)) {
      if (!body.empty()) add(Change::Op::insert, "", ordered(id), body);
      ++id;
    }
    return true;
  });
}

void Export::add(Change::Op op, std::string_view owner, std::string_view item, std::string_view value) {
  layout_->check(item, value);
  part_.add({layout_->table, op, owner, item, value});
  ++counts_[layout_->table];
  if (part_.bytes() >= export_part_bytes) hand_over();
}

void Export::hand_over() {
  (*sink_)(part_, counts_);
  part_ = {};
}

}  // namespace bida::store
