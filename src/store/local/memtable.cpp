// Taking records in, and reading. memtable_write.cpp has the checkpoint.

#include "store/local/memtable.hpp"

namespace bida::store {
namespace {

using Op = Edits::Op;

constexpr std::uint64_t weight_of_key = 128;
/// A trim is a few bytes in the journal, but a seek and many erasures at the checkpoint. A greater weight would
/// make a sweep or a deletion write many small tables, and every eight of those cost a compaction of a whole level.
constexpr std::uint64_t weight_of_trim = 512;

template <class Map>
const typename Map::mapped_type* find_in(const Map& map, std::string_view key) {
  const auto found = map.empty() ? map.end() : map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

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

void Memtable::apply(std::string_view record) {
  weight_ += record.size();
  Log* log = nullptr;
  for (Decoder in(keep(record)); !in.done();) {
    const auto op = static_cast<Op>(in.take(1)[0]);
    const std::string_view key = in.sized();
    const std::string_view value = in.sized();
    if (key.empty() || op > Op::erase_body || ((op == Op::run || op == Op::trim) && log == nullptr)) {
      fail_damaged("a journal record has an edit that this version does not know");
    }
    if (op <= Op::erase) {
      apply_to_row(op, key, value);
    } else if (op == Op::open_log) {
      const auto [opened, fresh] = logs_.try_emplace(key);
      log = &opened->second;
      weight_ += fresh ? weight_of_key : 0;
    } else if (op <= Op::trim) {
      apply_to_log(*log, op, key, value);
    } else {
      apply_to_body(op, key, value);
    }
  }
}

void Memtable::apply_to_row(Op op, std::string_view key, std::string_view value) {
  const auto [found, fresh] = rows_.try_emplace(key, Row{.absent_below = op == Op::insert});
  if (fresh) {
    orders_[key[0]].unsorted.push_back(key);
    weight_ += weight_of_key;
  }
  if (op != Op::erase) {
    found->second.value = value;
  } else if (found->second.absent_below) {
    rows_.erase(found);
    orders_[key[0]].sorted.erase(key);
    weight_ -= weight_of_key - sizeof(std::string_view);
  } else {
    found->second.value.reset();
  }
}

void Memtable::apply_to_log(Log& log, Op op, std::string_view key, std::string_view value) {
  if (op == Op::run) {
    log.runs.push_back({key, value});
    weight_ += sizeof(Run);
    return;
  }
  if (log.trim_last.empty() || key < log.trim_after) log.trim_after = key;
  if (value > log.trim_last) log.trim_last = value;
  weight_ += weight_of_trim;
}

void Memtable::apply_to_body(Op op, std::string_view key, std::string_view value) {
  ByKey<Row>& bodies = op == Op::add_body || new_bodies_.contains(key) ? new_bodies_ : older_bodies_;
  bodies[key].value = op == Op::erase_body ? std::nullopt : std::optional(value);
  weight_ += weight_of_key;
}

void Memtable::clear() {
  std::erase_if(blocks_, [&](const std::vector<char>& block) { return block.capacity() > block_bytes_; });
  for (std::vector<char>& block : blocks_) block.clear();
  filling_ = 0;
  for (ByKey<Row>* rows : {&rows_, &new_bodies_, &older_bodies_}) rows->clear();
  logs_.clear();
  orders_.clear();
  weight_ = 0;
}

const Memtable::Row* Memtable::row(Space space, std::string_view key) const {
  if (space == Space::index) return find_in(rows_, key);
  const Row* added = find_in(new_bodies_, key);
  return added != nullptr ? added : find_in(older_bodies_, key);
}

const Memtable::Log* Memtable::log(std::string_view name) const {
  return find_in(logs_, name);
}

void Memtable::scan(std::string_view first, std::string_view end, const Scan& below, const Visitor& visit) {
  auto& [sorted, unsorted] = orders_[first[0]];
  for (const std::string_view key : unsorted) {
    if (rows_.contains(key)) sorted.insert(key);
  }
  unsorted.clear();

  auto next = sorted.lower_bound(first);
  const auto none = sorted.end();
  bool more = true;
  const auto visit_own_below = [&](std::string_view bound) {
    for (; more && next != none && *next < bound; ++next) {
      if (const auto& value = rows_.at(*next).value) more = visit(*next, *value);
    }
  };
  below([&](std::string_view key, std::string_view value) {
    visit_own_below(key);
    if (!more) return false;
    if (next == none || *next != key) return more = visit(key, value);
    // Its replacement is visited now, since the next row below may be damaged and not needed.
    ++next;
    if (const auto& own = rows_.at(key).value) more = visit(key, *own);
    return more;
  });
  visit_own_below(end);
}

}  // namespace bida::store
