#include "store/journal/index.hpp"

#include <algorithm>

#include "protocol/limits.hpp"
#include "store/journal/codec.hpp"

namespace bida::store {
namespace {

/// Reading one entry walks its chunk, so chunks stay small.
constexpr std::size_t chunk_bytes = 2048;
constexpr std::uint64_t weight_of_key = 128;
/// A trim is a few bytes in the journal, but a seek and many erasures at the checkpoint.
constexpr std::uint64_t weight_of_trim = 4096;

/// The lowest key above all that start with `prefix`. Its first byte names a table, and is never 0xff.
std::string end_of(std::string_view prefix) {
  std::string end(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
  end.back() = static_cast<char>(static_cast<unsigned char>(end.back()) + 1);
  return end;
}

bool read_chunk(std::string_view entries, std::string_view from, const Visitor& visit) {
  bool reached = false;
  for (Decoder in(entries); !in.done();) {
    const std::string_view key = in.sized();
    const std::string_view value = in.sized();
    reached = reached || key >= from;
    if (reached && !visit(key, value)) return false;
  }
  return true;
}

}  // namespace

void Edits::add(Op op, std::string_view key, std::string_view value) {
  const auto code = static_cast<char>(op);
  protocol::append_all(bytes_, std::string_view(&code, 1), Varint(key.size()), key, Varint(value.size()), value);
}

void Edits::clear() {
  constexpr std::size_t kept_bytes = 4 * protocol::mib;
  bytes_.clear();
  if (bytes_.capacity() > kept_bytes) bytes_.shrink_to_fit();
}

std::optional<std::string_view> Index::get(std::string_view key) {
  const auto found = rows_by_key_.find(key);
  if (found == rows_by_key_.end()) return disk_.get(Space::index, key);
  return found->second->second.value;
}

void Index::scan(std::string_view prefix, std::string_view from, const Visitor& visit) {
  const std::string first = std::string(prefix).append(from);
  const std::string end = end_of(prefix);
  auto row = rows_.lower_bound(first);
  bool more = true;
  const auto visit_rows_below = [&](std::string_view bound) {
    for (; more && row != rows_.end() && row->first < bound; ++row) {
      if (row->second.value) more = visit(std::string_view(row->first).substr(prefix.size()), *row->second.value);
    }
  };
  disk_.scan(Space::index, first, end, [&](std::string_view key, std::string_view value) {
    visit_rows_below(key);
    const bool replaced = row != rows_.end() && row->first == key;
    if (more && !replaced) more = visit(key.substr(prefix.size()), value);
    return more;
  });
  visit_rows_below(end);
}

void Index::read_log(const std::string& name, std::string_view from, const Visitor& visit) {
  const auto found = tails_.find(name);
  const Tail* tail = found == tails_.end() || found->second.chunks.empty() ? nullptr : &found->second;
  bool more = true;
  if (tail == nullptr || from < tail->first_key) {
    disk_.scan(Space::index, std::string(name).append(from), end_of(name),
               [&](std::string_view, std::string_view entries) { return more = read_chunk(entries, from, visit); });
  }
  if (tail == nullptr) return;
  auto chunk = std::partition_point(tail->chunks.begin(), tail->chunks.end(),
                                    [&](const Chunk& candidate) { return candidate.last_key < from; });
  for (; more && chunk != tail->chunks.end(); ++chunk) more = read_chunk(chunk->entries, from, visit);
}

void Index::apply(std::string_view edits) {
  weight_ += edits.size();
  Tail* tail = nullptr;
  for (Decoder in(edits); !in.done();) {
    const auto op = static_cast<Edits::Op>(in.take(1)[0]);
    const std::string_view key = in.sized();
    const std::string_view value = in.sized();
    if (op <= Edits::Op::erase) {
      apply_to_row(op, key, value);
    } else if (op == Edits::Op::open_log) {
      const auto [opened, fresh] = tails_.try_emplace(std::string(key));
      tail = &opened->second;
      weight_ += fresh ? weight_of_key : 0;
    } else if (op <= Edits::Op::trim && tail != nullptr) {
      apply_to_log(*tail, op, key, value);
    } else {
      fail_damaged("a journal record has an edit that this version does not know");
    }
  }
}

void Index::apply_to_row(Edits::Op op, std::string_view key, std::string_view value) {
  auto found = rows_by_key_.find(key);
  if (found == rows_by_key_.end()) {
    const auto added = rows_.emplace(key, Row{.absent_on_disk = op == Edits::Op::insert}).first;
    found = rows_by_key_.emplace(added->first, added).first;
    weight_ += weight_of_key;
  }
  const auto row = found->second;
  if (op != Edits::Op::erase) {
    row->second.value = value;
  } else if (row->second.absent_on_disk) {
    rows_by_key_.erase(found);
    rows_.erase(row);
    weight_ -= weight_of_key;
  } else {
    row->second.value.reset();
  }
}

void Index::apply_to_log(Tail& tail, Edits::Op op, std::string_view key, std::string_view value) {
  if (op == Edits::Op::trim) {
    if (tail.trim_last.empty() || key < tail.trim_after) tail.trim_after = key;
    if (value > tail.trim_last) tail.trim_last = value;
    weight_ += weight_of_trim;
    return;
  }
  if (tail.chunks.empty()) tail.first_key = key;
  if (tail.chunks.empty() || tail.chunks.back().entries.size() >= chunk_bytes) {
    const bool busy = !tail.chunks.empty();
    tail.chunks.emplace_back().entries.reserve(busy ? chunk_bytes + chunk_bytes / 8 : 0);
  }
  Chunk& chunk = tail.chunks.back();
  protocol::append_all(chunk.entries, Varint(key.size()), key, Varint(value.size()), value);
  chunk.last_key = key;
}

void Index::stage_log(const std::string& name, const Tail& tail) {
  if (!tail.trim_last.empty()) {
    disk_.scan(Space::index, name + tail.trim_after, name + tail.trim_last + '\0',
               [&](std::string_view key, std::string_view) {
                 disk_.erase(Space::index, key);
                 return true;
               });
  }
  for (const Chunk& chunk : tail.chunks) {
    if (chunk.last_key > tail.trim_last) disk_.put(Space::index, name + chunk.last_key, chunk.entries);
  }
}

void Index::stage_checkpoint() {
  std::vector<const std::pair<const std::string, Tail>*> logs;
  logs.reserve(tails_.size());
  for (const auto& log : tails_) logs.push_back(&log);
  std::sort(logs.begin(), logs.end(), [](const auto* a, const auto* b) { return a->first < b->first; });
  for (const auto* log : logs) stage_log(log->first, log->second);
  for (const auto& [key, row] : rows_) {
    if (row.value) {
      disk_.put(Space::index, key, *row.value);
    } else {
      disk_.erase(Space::index, key);
    }
  }
}

void Index::forget() {
  rows_by_key_.clear();
  rows_.clear();
  tails_.clear();
  weight_ = 0;
}

}  // namespace bida::store
