// Taking records in. memtable_read.cpp has the reading, and memtable_write.cpp the checkpoint.

#include "store/local/memtable.hpp"

namespace bida::store {
namespace {

using Op = Edits::Op;

constexpr std::uint64_t weight_of_key = 128;
/// A trim is a few bytes in the journal, but a seek and many erasures at the checkpoint. A greater weight would
/// make a sweep or a deletion write many small tables, and every eight of those cost a compaction of a whole level.
constexpr std::uint64_t weight_of_trim = 512;

}  // namespace

std::string_view Memtable::keep(std::string_view record) {
  const auto has_room = [&](const std::vector<char>& block) {
    return block.capacity() - block.size() >= record.size();
  };
  if (filling_ < blocks_.size() && !has_room(blocks_[filling_])) ++filling_;
  if (filling_ == blocks_.size()) blocks_.emplace_back();
  std::vector<char>& block = blocks_[filling_];
  if (block.empty()) block.reserve(std::max(block_bytes_, record.size()));
  block.insert(block.end(), record.begin(), record.end());
  return {block.data() + block.size() - record.size(), record.size()};
}

std::string_view Memtable::apply(std::string_view record, Mark mark) {
  weight_ += record.size();
  const std::string_view kept = keep(record);
  const std::lock_guard lock(mutex_);
  Log* log = nullptr;
  for (Decoder in(kept); !in.done();) {
    const auto op = static_cast<Op>(in.take(1)[0]);
    const std::string_view key = in.sized();
    const std::string_view value = in.sized();
    if (key.empty() || op > Op::erase_body || ((op == Op::run || op == Op::trim) && log == nullptr)) {
      fail_damaged("a journal record has an edit that this version does not know");
    }
    if (op <= Op::erase) {
      apply_to_row(op, key, value, mark);
    } else if (op == Op::open_log) {
      const auto [opened, fresh] = logs_.try_emplace(key);
      log = &opened->second;
      weight_ += fresh ? weight_of_key : 0;
    } else if (op <= Op::trim) {
      apply_to_log(*log, op, {key, value, mark});
    } else {
      apply_to_body(op, key, value, mark);
    }
  }
  return kept;
}

void Memtable::set(Row& row, std::optional<std::string_view> value, Mark mark) {
  if (row.mark != mark) {
    earlier_rows_.push_back(row);
    row.earlier = static_cast<std::uint32_t>(earlier_rows_.size());
    row.mark = mark;
    weight_ += sizeof(Row);
  }
  row.value = value;
}

void Memtable::apply_to_row(Op op, std::string_view key, std::string_view value, Mark mark) {
  const auto [found, fresh] = rows_.try_emplace(key, Row{.mark = mark, .absent_below = op == Op::insert});
  // A scan may have dropped the key of a void row from the order.
  if (fresh || found->second.is_void()) orders_[key[0]].unsorted.push_back(key);
  weight_ += fresh ? weight_of_key : 0;
  set(found->second, op == Op::erase ? std::nullopt : std::optional(value), mark);
}

void Memtable::apply_to_log(Log& log, Op op, Run run) {
  if (op == Op::run) {
    log.runs.push_back(run);
    weight_ += sizeof(Run);
    return;
  }
  const auto& [after, last, mark] = run;
  if (log.trim_last.empty() || after < log.trim_after) log.trim_after = after;
  if (last > log.trim_last) log.trim_last = last;
  weight_ += weight_of_trim;
}

void Memtable::apply_to_body(Op op, std::string_view key, std::string_view value, Mark mark) {
  ByKey<Row>& bodies = op == Op::add_body || new_bodies_.contains(key) ? new_bodies_ : older_bodies_;
  Row& row = bodies.try_emplace(key, Row{.mark = mark}).first->second;
  set(row, op == Op::erase_body ? std::nullopt : std::optional(value), mark);
  weight_ += weight_of_key;
}

void Memtable::clear() {
  std::erase_if(blocks_, [&](const std::vector<char>& block) { return block.capacity() > block_bytes_; });
  for (std::vector<char>& block : blocks_) block.clear();
  filling_ = 0;
  for (ByKey<Row>* rows : {&rows_, &new_bodies_, &older_bodies_}) rows->clear();
  logs_.clear();
  earlier_rows_.clear();
  orders_.clear();
  weight_ = 0;
}

}  // namespace bida::store
