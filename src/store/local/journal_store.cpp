// Opening and writing.

#include "store/local/journal_store.hpp"

#include <charconv>
#include <utility>

namespace bida::store {
namespace {

/// A commit waits for the sync of all that was staged before it, so that is kept to a few milliseconds of the disk's
/// work.
constexpr std::uint64_t most_unsynced_bytes = 4 * protocol::mib;

std::uint64_t checked_version(std::string_view stored) {
  std::uint64_t version = 0;
  const auto parsed = std::from_chars(stored.begin(), stored.end(), version);
  if (parsed.ptr != stored.end() || version == 0) fail_damaged("its format version is not a number");
  if (version <= JournalStore::format_version) return version;
  throw Failure("the data has format version " + std::string(stored) + ", and this release reads only up to " +
                std::to_string(JournalStore::format_version) + "; run a newer release of bida");
}

void edit_row(Edits& edits, std::string_view key, const Change& change) {
  if (change.op == Change::Op::insert) {
    edits.insert(key, change.value);
  } else if (change.op == Change::Op::put) {
    edits.put(key, change.value);
  } else {
    protocol::invariant(change.op == Change::Op::erase, "only a log is trimmed");
    edits.erase(key);
  }
}

}  // namespace

JournalStore::JournalStore(Disk& disk, Options options)
    : WithIndex{{disk, options.checkpoint_bytes}}, TableReader(latest), disk_(disk), options_(std::move(options)) {
  recover();
}

void JournalStore::recover() {
  disk_.open();
  index_.forget();
  index_.at_file = IndexView::AtFile::read;
  index_.missed.clear();
  bodies_.forget();
  packs_.forget();
  queues_.forget();
  queues_.abandon();
  purging_.reset();
  // The version is in the tables, so that any release can read it before it tries to understand the journal.
  std::uint64_t version = format_version;
  if (const auto format = index_.get(format_key)) {
    version = checked_version(*format);
    const std::uint64_t first = stored_number(next_record_key);
    if (first == 0) fail_damaged("it does not say where its journal starts");
    disk_.open_journal(first, [&](std::string_view record) { index_.amend(record); });
  } else {
    begin_new_store();
  }
  load_meta_rows(version);
  // This puts the new version in the tables before the journal can hold anything that an older release would misread.
  start_checkpoint();
  disk_.await_checkpoint();
  Edits probe;
  write(probe);
  finish_upgrade();
}

void JournalStore::begin_new_store() {
  disk_.open_journal(0, {});
  Edits first;
  first.put(hash_key_key, options_.new_hash_key);
  first.put(next_record_key, ordered(1));
  index_.amend(first.record());
}

void JournalStore::load_meta_rows(std::uint64_t version) {
  hash_key_ = index_.get(hash_key_key).value_or("");
  if (hash_key_.size() != hash_key_bytes) fail_damaged("its hash key is missing");
  last_number_ = stored_number(last_number_key);
  journal_.restart(stored_number(next_record_key));
  Edits rows;
  rows.put(format_key, std::to_string(format_version));
  rows.put(hash_key_key, hash_key_);
  rows.put(last_number_key, ordered(last_number_));
  rows.put(queue_lengths_key, index_.get(queue_lengths_key).value_or(""));
  // An upgrade that an earlier release has begun goes on from where it is, through that release's steps and the rest.
  const std::string unfinished(index_.get(upgrade_key).value_or(""));
  rows.put(upgrade_key, unfinished.empty() ? upgrade_from(version) : unfinished);
  index_.amend(rows.record());
}

std::uint64_t JournalStore::stored_number(std::string_view key) {
  const auto bytes = index_.get(key);
  return bytes ? Decoder(*bytes).ordered() : 0;
}

Mark JournalStore::stage(const Decide& decide) {
  const Changes changes = decide_with_prefetch(decide);
  if (!changes.empty()) stage_changes(changes);
  return index_.mark();
}

bool JournalStore::has_room() const {
  return journal_.unsynced_bytes() < most_unsynced_bytes;
}

void JournalStore::commit(const Changes& changes) {
  stage_changes(changes);
  sync();
}

void JournalStore::stage_changes(const Changes& changes) {
  try {
    edit(changes);
  } catch (const Damaged&) {
    packs_.forget();
    queues_.abandon();
    throw;
  }
  packs_.forget();
  stage_edits(edits_);
}

void JournalStore::edit(const Changes& changes) {
  edits_.clear();
  open_log_ = {};
  Bodies::Added added;
  Bodies::Erased erased;
  changes.for_each([&](const Change& change) {
    switch (change.table->kind) {
      case Table::Kind::rows:
        if (!packs_.edit(change)) edit_row(edits_, key_of(*change.table, change.owner, change.item), change);
        break;
      case Table::Kind::log:
        edit_log(change);
        break;
      case Table::Kind::queue:
        queues_.edit(edits_, change, last_number_);
        break;
      case Table::Kind::blobs:
        if (change.op == Change::Op::insert) {
          added.emplace_back(Decoder(change.item).ordered(), change.value);
        } else {
          erased.emplace(Decoder(change.item).ordered(), change.value);
        }
        break;
    }
  });
  packs_.finish(edits_);
  queues_.finish(edits_);
  mark_erased(erased);
  bodies_.edit(edits_, added, erased);
}

// A log's entries never change, so a row that is put gets a key of its own, which takes its entry's place in reads.
void JournalStore::edit_log(const Change& change) {
  const Table& log = *change.table;
  if (change.op == Change::Op::put) {
    protocol::invariant(log.put_code != 0, "only a log with a code for it takes a put");
    edits_.put(key_under(log.put_code, log, change.owner, change.item), change.value);
    return;
  }
  if (open_log_.table != &log || open_log_.owner != change.owner) {
    edits_.open_log(key_of(log, change.owner));
    open_log_ = change;
  }
  if (change.op == Change::Op::insert) {
    edits_.append(change.item, change.value);
    return;
  }
  protocol::invariant(change.op == Change::Op::trim, "rows leave a log only by trimming");
  edits_.trim(change.item, change.value);
  if (log.put_code == 0) return;
  const std::string prefix = key_under(log.put_code, log, change.owner);
  index_.scan(prefix, std::string(change.item) + '\0', [&](std::string_view item, std::string_view /*value*/) {
    if (item > change.value) return false;
    edits_.erase(prefix + std::string(item));
    return true;
  });
}

void JournalStore::stage_edits(Edits& edits) {
  // The next commit's bodies start a block of their own, so that no block is written twice.
  last_number_ |= Bodies::per_block - 1;
  edits.put(last_number_key, ordered(last_number_));
  // Of a checkpoint that has failed, the operator should hear now and not at the next.
  if (disk_.checkpoint_done()) disk_.await_checkpoint();
  if (index_.checkpoint_due()) start_checkpoint();
  journal_.stage(edits.record());
}

void JournalStore::write(Edits& edits) {
  stage_edits(edits);
  sync();
}

// Every checkpoint repeats the meta rows. So they are always in memory, and a start needs only the newest table for
// them: damage to an older one stops neither commits nor a start.
void JournalStore::start_checkpoint(OldJournal old_journal) {
  sync();
  Edits rows;
  rows.put(next_record_key, ordered(journal_.next_record()));
  for (const auto key : {format_key, hash_key_key, last_number_key, queue_lengths_key, upgrade_key}) {
    rows.put(key, index_.get_recent(key, Space::index).value());
  }
  index_.amend(rows.record());
  bodies_.forget();
  index_.start_checkpoint(old_journal);
}

}  // namespace bida::store
