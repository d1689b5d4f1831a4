#include "store/local/queues.hpp"

namespace bida::store {

void Queues::scan(const Table& table, std::string_view owner, std::string_view from, const Visitor& visit) {
  const std::string prefix = key_of(table, owner);
  std::optional<std::string>& floor = floors_.try_emplace(prefix, "").first->second;
  if (!floor) return;
  if (from > *floor) {
    index_.scan(prefix, from, visit, AtDamage::pass_over);
    return;
  }
  std::optional<std::string> lowest;
  const auto note_lowest = [&](std::string_view item, std::string_view value) {
    if (!lowest) lowest = item;
    return visit(item, value);
  };
  index_.scan(prefix, *floor, note_lowest, AtDamage::pass_over);
  floor = lowest;
}

void Queues::edit(Edits& edits, const Change& change, std::uint64_t& last_number) {
  const std::string prefix = key_of(*change.table, change.owner);
  std::string item(change.item);
  if (change.op == Change::Op::erase) {
    if (change.table->is_numbered && index_.get(prefix + item)) --changed_lengths()[prefix];
    edits.erase(prefix + item);
    return;
  }
  if (change.table->is_numbered) {
    protocol::invariant(change.op == Change::Op::insert, "a row of a numbered queue is never rewritten");
    item.replace(item.size() - sizeof last_number, sizeof last_number, ordered(++last_number));
    count_insert(prefix);
    edits.insert(prefix + item, change.value);
  } else {
    edits.put(prefix + item, change.value);
  }
  const auto floor = floors_.find(prefix);
  if (floor != floors_.end() && (!floor->second || item < *floor->second)) floor->second = item;
}

void Queues::finish(Edits& edits) {
  if (!changed_lengths_) return;
  protocol::Buffer row;
  for (const auto& [prefix, length] : *changed_lengths_) {
    append_sized(row, prefix);
    append_varint(row, length);
  }
  edits.put(queue_lengths_key, row.view());
  changed_lengths_.reset();
}

Queues::Lengths Queues::stored_lengths() {
  Lengths lengths;
  for (Decoder in(index_.get(queue_lengths_key).value_or("")); !in.done();) {
    const std::string prefix(in.sized());
    lengths[prefix] = in.varint();
  }
  return lengths;
}

Queues::Lengths& Queues::changed_lengths() {
  if (!changed_lengths_) changed_lengths_ = stored_lengths();
  return *changed_lengths_;
}

}  // namespace bida::store
