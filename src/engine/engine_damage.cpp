// A batch that meets damaged data fails only the write that needs it. A store says no more than that the whole batch
// has failed, so that is halved and tried again until the one write or acknowledgement is found.

#include "engine/engine.hpp"

namespace bida::engine {

using namespace model;

namespace {

/// A driver that never takes them loses the rest.
constexpr std::size_t most_damage_kept = 4096;

/// For a write whose refusal cannot be stored under its id.
void refuse_unrecorded(Batch::Write& write) {
  if (write.waiting->to_audit) {
    write.bye = damaged_bye();
    return;
  }
  protocol::Error error = damaged_error();
  error.message += ", and it cannot be told whether this id was used before";
  write.answer = chat::refusal(write.waiting->write()->id, error);
  write.bye.reset();
}

}  // namespace

bool Engine::meets_damage(const std::function<void()>& work) {
  try {
    work();
    return false;
  } catch (const store::Damaged& damage) {
    note_damage(damage);
    return true;
  }
}

bool Engine::keeps_meeting_damage(const std::function<void()>& work) {
  if (!meets_damage(work)) return false;
  return meets_damage(work);
}

void Engine::note_damage(const store::Damaged& damage) {
  if (damage_.size() < most_damage_kept) damage_.push_back(damage);
}

// A commit that has met damage has staged nothing, and its State is thrown away, so no write is applied by half. The
// writes that are cut off wait for the next batch in their order.
void Engine::stage_around_damage(Batch::Part part, Now now) {
  receipts_.forget_chosen();
  receipts_.choose(now);
  if (meets_damage([&] { stage_part({part.batch, part.turns, 0}, now); })) receipts_.narrow();
  // In a cluster, the writes would otherwise wait for ever for the locks of the receipts.
  start_syncs();

  while (part.size() > 0 && meets_damage([&] { stage_part(part, now); })) {
    Batch::Write& first = part.batch.writes[part.turns.front().begin];
    if (part.size() > 1) {
      part.most_writes = part.size() / 2;
    } else if (std::exchange(first.damaged, true)) {
      for (Batch::Turn& turn : part.turns) turn.decided = turn.weight = 0;
      part.turns.front().decided = 1;
      return refuse_unrecorded(first);
    }
  }
}

}  // namespace bida::engine
