#include "store/local/damage.hpp"
#include "store/local/journal_store.hpp"

namespace bida::store {
namespace {

class SnapshotReader final : public TableReader {
 public:
  SnapshotReader(IndexView& view, std::string_view hash_key) : TableReader(view), hash_key_(hash_key) {}

  /// A query may decide something that it never commits, so this need only be unlike any that is stored.
  std::uint64_t next_number() override { return ++last_number_; }
  std::string_view hash_key() override { return hash_key_; }

 private:
  std::string_view hash_key_;
  std::uint64_t last_number_ = INT64_MAX / 2;
};

}  // namespace

void JournalStore::read(const Readings& readings) {
  Index::Snapshot snapshot(index_);
  SnapshotReader reader(snapshot.view(), hash_key_);
  for (std::size_t index = 0; index < readings.count; ++index) readings.run(reader, index);
}

bool JournalStore::read_from_memory(const Reading& reading) {
  return try_with(IndexView::AtFile::give_up, reading);
}

bool JournalStore::try_with(IndexView::AtFile at_file, const Reading& reading) {
  index_.at_file = at_file;
  bool is_whole = false;
  try {
    reading(*this);
    is_whole = !has_missed();
  } catch (const Incomplete&) {
    // The caller does it again, with the files.
  } catch (const Damaged&) {
    // Likewise, and then meets the damage if it really needs those rows.
  }
  index_.at_file = IndexView::AtFile::read;
  return is_whole;
}

// Where reads wait for the device, the rows that a batch needs are found by rehearsals, and are read at the same time.
Changes JournalStore::decide_with_prefetch(const Decide& decide) {
  constexpr int most_rehearsals = 3;
  const std::uint64_t last_number = last_number_;
  Changes changes;
  for (int rehearsal = 0; rehearsal < most_rehearsals && disk_.is_cold(); ++rehearsal) {
    if (try_with(IndexView::AtFile::rehearse, [&](Source& source) { changes = decide(source); })) return changes;
    last_number_ = last_number;
    packs_.forget();
    if (index_.missed.empty()) break;
    disk_.prefetch(std::exchange(index_.missed, {}));
  }
  return decide(*this);
}

void JournalStore::scan_queue(const Table& queue, const Range& range, const Visitor& visit) {
  queues_.scan(queue, range.owner, range.from, visit);
}

std::optional<std::string> JournalStore::pass_damage(const Table& table, std::string_view after) {
  const std::string end = end_of(key_of(table, ""));
  const std::string from = key_of(table, "", after) + '\0';
  std::string next = first_readable_key(disk_, from, end);
  if (next == from) {
    // The first row can be read, so it is its record that makes no sense.
    next = end;
    disk_.scan(Space::index, from, end, [&](std::string_view row, std::string_view) {
      next = row;
      return false;
    });
  }
  return next < end ? std::optional(next.substr(1)) : std::nullopt;
}

}  // namespace bida::store
