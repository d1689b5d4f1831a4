// Removing erased bodies from the files.

#include "store/local/journal_store.hpp"

namespace bida::store {

void JournalStore::mark_erased(const Bodies::Erased& erased) {
  std::optional<std::uint64_t> marked_run;
  for (const auto& [id, remains] : erased) {
    if (marked_run == id / bodies_per_run) continue;
    marked_run = id / bodies_per_run;
    edits_.put(protocol::joined(erased_prefix, ordered(*marked_run)), ordered(next_number()));
  }
}

std::optional<std::uint64_t> JournalStore::first_erased_run(std::uint64_t from) {
  std::optional<std::uint64_t> found;
  try {
    index_.scan(erased_prefix, ordered(from), [&](std::string_view run, std::string_view) {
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
  const std::string row = protocol::joined(erased_prefix, ordered(run));
  try {
    const auto mark = index_.get(row);
    if (!mark || Decoder(*mark).ordered() > purging_->last_number) return;
  } catch (const Damaged& damage) {
    disk_.note_damage(damage);
    return;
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
  const std::uint64_t first = *run * bodies_per_run;
  disk_.start_purge(Bodies::lowest_key(first), Bodies::highest_key(first + bodies_per_run - 1));
  return true;
}

}  // namespace bida::store
