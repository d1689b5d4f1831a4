// Opening and writing. journal_store_read.cpp has the reads.

#include "store/local/journal_store.hpp"

#include <algorithm>
#include <utility>

#include "store/local/keys.hpp"

namespace bida::store {

using namespace model;

namespace {

template <class Record>
void put_or_erase(Edits& edits, const std::string& row, const std::optional<Record>& record) {
  if (record) {
    edits.put(row, encode(*record));
  } else {
    edits.erase(row);
  }
}

void edit_pairs(Edits& edits, Table table, const std::map<Changes::Pair, bool>& pairs) {
  for (const auto& [pair, present] : pairs) {
    const std::string row = item_key(table, pair.first, pair.second);
    if (present) {
      edits.put(row, {});
    } else {
      edits.erase(row);
    }
  }
}

void edit_user(Edits& edits, const Changes::OfUser& user) {
  edits.put(key(Table::user, user.id), encode(user.record));
  const bool trimmed = user.record.floor.pos > user.old_floor_pos;
  if (user.events.empty() && !trimmed) return;
  edits.open_log(item_key(Table::inbox, user.id));
  for (const Event& event : user.events) edits.append(ordered(event.pos), encode(event));
  if (trimmed) edits.trim(ordered(user.old_floor_pos), ordered(user.record.floor.pos));
}

void edit_member(Edits& edits, const Changes::OfMember& member) {
  put_or_erase(edits, item_key(Table::member, member.chat, member.user), member.record);
  const std::uint64_t last_pos = member.record ? member.record->last_pos : 0;
  if (last_pos == member.old_last_pos) return;
  if (member.old_last_pos != 0) edits.erase(recent_key(member.user, member.old_last_pos));
  if (last_pos != 0) edits.insert(recent_key(member.user, last_pos), member.chat);
}

void edit_verdicts(Edits& edits, const std::vector<Changes::OfVerdict>& verdicts) {
  const Name* log_owner = nullptr;
  for (const auto& [user, id, record, highest] : verdicts) {
    if (!highest) {
      edits.put(item_key(Table::verdict, user, id), encode(record));
      continue;
    }
    if (log_owner == nullptr || *log_owner != user) edits.open_log(item_key(Table::ascending_verdicts, user));
    log_owner = &user;
    edits.append(id, encode(record));
  }
}

void check_format(std::string_view stored) {
  if (stored.empty() || stored.find_first_not_of("0123456789") != std::string_view::npos) {
    fail_damaged("its format version is not a number");
  }
  const std::string known = std::to_string(JournalStore::format_version);
  if (stored == known || stored == "1") return;
  throw Failure("the data has format version " + std::string(stored) + ", and this release reads only up to " + known +
                "; run a newer release of bida");
}

}  // namespace

JournalStore::JournalStore(Disk& disk, Options options)
    : disk_(disk), options_(std::move(options)), index_(disk, options_.checkpoint_bytes) {
  recover();
}

void JournalStore::recover() {
  disk_.open();
  index_.forget();
  bodies_.forget();
  hooks_.forget();
  purging_.reset();
  deletions_.reset();
  lowest_link_ = {};
  // The version is in the tables, so that any release can read it before it tries to understand the journal.
  if (const auto format = index_.get(key(Table::meta, format_name))) {
    check_format(*format);
    replay_journal();
  } else {
    begin_new_store();
  }
  load_meta_rows();
  start_checkpoint();
  disk_.await_checkpoint();
  Edits probe;
  write(probe);
}

void JournalStore::begin_new_store() {
  disk_.open_journal(0, {});
  Edits first;
  first.put(key(Table::meta, format_name), std::to_string(format_version));
  first.put(key(Table::meta, hash_key_name), options_.new_hash_key);
  first.put(key(Table::meta, next_record_name), ordered(1));
  index_.apply(first.record());
}

void JournalStore::replay_journal() {
  const std::uint64_t first = stored_number(next_record_name);
  if (first == 0) fail_damaged("it does not say where its journal starts");
  disk_.open_journal(first, [&](std::string_view record) { index_.apply(record); });
}

// This also upgrades version 1, every record of which is one of version 2. The checkpoint that follows puts the new
// version in the tables before the journal can hold anything that an older release would misread.
void JournalStore::load_meta_rows() {
  hash_key_ = index_.get(key(Table::meta, hash_key_name)).value_or("");
  if (hash_key_.size() != RequestHash().size()) fail_damaged("its hash key is missing");
  last_number_ = stored_number(last_number_name);
  next_record_ = stored_number(next_record_name);
  Edits rows;
  rows.put(key(Table::meta, format_name), std::to_string(format_version));
  rows.put(key(Table::meta, hash_key_name), hash_key_);
  rows.put(key(Table::meta, last_number_name), ordered(last_number_));
  rows.put(key(Table::meta, next_record_name), ordered(next_record_));
  rows.put(key(Table::meta, hook_backlog_name), ordered(hooks_.backlog()));
  index_.apply(rows.record());
}

std::uint64_t JournalStore::stored_number(std::string_view name) {
  const auto bytes = index_.get(key(Table::meta, name));
  return bytes ? Decoder(*bytes).ordered() : 0;
}

void JournalStore::commit(const Changes& changes) {
  Edits& edits = edits_;
  edits.clear();
  for (const Changes::OfUser& user : changes.users) edit_user(edits, user);
  for (const auto& [chat, record] : changes.chats) put_or_erase(edits, key(Table::chat, chat), record);
  for (const auto& [chat, profile] : changes.profiles) edits.put(key(Table::profile, chat), encode(profile));
  for (const Changes::OfMember& member : changes.members) edit_member(edits, member);
  for (const auto& [user, job] : changes.deletions) put_or_erase(edits, key(Table::deletion, user), job);
  edit_messages(edits, changes);
  edit_verdicts(edits, changes.verdicts);
  edit_pairs(edits, Table::link, changes.links);
  edit_pairs(edits, Table::block, changes.blocks);
  hooks_.edit(edits, changes, last_number_);
  mark_erased(edits, changes);
  bodies_.edit(edits, changes);
  write(edits);
  update_hints(changes);
}

void JournalStore::update_hints(const Changes& changes) {
  for (const auto& [link, present] : changes.links) {
    if (present && link.first == lowest_link_.first) lowest_link_ = std::min(lowest_link_, link);
  }
  if (!deletions_) return;
  for (const auto& [user, job] : changes.deletions) {
    deletions_->erase(user);
    if (job) deletions_->emplace(user, *job);
  }
}

// A log's entries never change, so a message that does gets a row, which takes its entry's place in reads.
void JournalStore::edit_messages(Edits& edits, const Changes& changes) {
  for (const auto& [number, added, changed] : changes.messages) {
    if (!added.empty()) edits.open_log(item_key(Table::messages, ordered(number)));
    for (const Message& message : added) edits.append(ordered(message.seq), encode(message));
    for (const Message& message : changed) {
      edits.put(item_key(Table::changed_message, ordered(number), ordered(message.seq)), encode(message));
    }
  }
  for (const Changes::DroppedMessages& dropped : changes.dropped_messages) {
    edits.open_log(item_key(Table::messages, ordered(dropped.chat_number)));
    edits.trim(ordered(dropped.after_seq), ordered(dropped.last_seq));
    const std::string rows = item_key(Table::changed_message, ordered(dropped.chat_number));
    index_.scan(rows, ordered(dropped.after_seq + 1), [&](std::string_view seq, std::string_view) {
      if (seq > ordered(dropped.last_seq)) return false;
      edits.erase(rows + std::string(seq));
      return true;
    });
  }
}

void JournalStore::mark_erased(Edits& edits, const Changes& changes) {
  std::optional<std::uint64_t> marked_run;
  for (const auto& [id, remains] : changes.erased_bodies) {
    if (marked_run == id / bodies_per_run) continue;
    marked_run = id / bodies_per_run;
    edits.put(key(Table::erased, ordered(*marked_run)), ordered(next_number()));
  }
}

// Each record says which comes next, so the tables always say where their journal starts.
void JournalStore::write(Edits& edits) {
  // The next commit's bodies start a block of their own, so that no block is written twice.
  last_number_ |= Bodies::per_block - 1;
  edits.put(key(Table::meta, last_number_name), ordered(last_number_));
  edits.put(key(Table::meta, next_record_name), ordered(next_record_ + 1));
  // Of a checkpoint that has failed, the operator should hear now and not at the next.
  if (disk_.checkpoint_done()) disk_.await_checkpoint();
  if (index_.checkpoint_due()) start_checkpoint();
  disk_.append(next_record_++, edits.record());
  index_.apply(edits.record());
}

// Every checkpoint repeats the meta rows. So they are always in memory, and a start needs only the newest table for
// them: damage to an older one stops neither commits nor a start.
void JournalStore::start_checkpoint(OldJournal old_journal) {
  Edits rows;
  for (const auto name : {format_name, hash_key_name, last_number_name, next_record_name, hook_backlog_name}) {
    const std::string row = key(Table::meta, name);
    rows.put(row, index_.get_recent(row, Space::index).value());
  }
  index_.apply(rows.record());
  bodies_.forget();
  index_.start_checkpoint(old_journal);
}

std::optional<std::uint64_t> JournalStore::first_erased_run(std::uint64_t from) {
  std::optional<std::uint64_t> found;
  try {
    index_.scan(key(Table::erased), ordered(from), [&](std::string_view run, std::string_view) {
      found = Decoder(run).ordered();
      return false;
    });
  } catch (const Damaged& damage) {
    // Any run may be marked, and purging one in which nothing is erased costs little.
    disk_.note_damage(damage);
    if (from <= last_number_ / bodies_per_run) found = from;
  }
  return found;
}

// A run that has had more erased since the round began keeps its mark for the next.
void JournalStore::unmark_erased(std::uint64_t run) {
  const std::string row = key(Table::erased, ordered(run));
  try {
    const auto mark = index_.get(row);
    if (!mark || Decoder(*mark).ordered() > purging_->last_number) return;
  } catch (const Damaged& damage) {
    return disk_.note_damage(damage);
  }
  Edits edits;
  edits.erase(row);
  write(edits);
}

// A round empties the journal into the tables, and then goes through the marked runs in order. A run whose purge is
// incomplete keeps its mark for the next.
bool JournalStore::purge_erased() {
  if (!purging_) {
    if (!first_erased_run(0)) return false;
    if (!disk_.checkpoint_done()) return true;
    if (!disk_.has_room_to_purge()) return false;
    start_checkpoint(OldJournal::wiped);
    purging_ = PurgeRound{last_number_};
    return true;
  }
  std::optional<std::uint64_t>& run = purging_->run;
  if (run) {
    const PurgeState state = disk_.purge_state();
    if (state == PurgeState::running) return true;
    if (state == PurgeState::complete) unmark_erased(*run);
  } else {
    if (!disk_.checkpoint_done()) return true;
    disk_.await_checkpoint();
  }
  run = first_erased_run(run ? *run + 1 : 0);
  if (!run) {
    purging_.reset();
    return false;
  }
  const BodyId first = *run * bodies_per_run;
  disk_.start_purge(Bodies::lowest_key(first), Bodies::highest_key(first + bodies_per_run - 1));
  return true;
}

}  // namespace bida::store
