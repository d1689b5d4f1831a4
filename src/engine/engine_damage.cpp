// A read that meets damaged data fails only what needs it. A store says no more than that a whole call has failed, so
// the work is halved and tried again until the one request, connection or chore is found.

#include "engine/engine.hpp"

namespace bida::engine {

using namespace model;

namespace {

/// A driver that never takes them loses the rest.
constexpr std::size_t most_damage_kept = 4096;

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

void Engine::note_damage(const store::Damaged& damage) {
  if (damage_.size() < most_damage_kept) damage_.push_back(damage);
}

void Engine::read_each(std::size_t count, const store::Store::WantOf& want_of, const store::Store::Reading& reading,
                       const std::function<void(std::size_t)>& on_damage) {
  if (count == 0 || !meets_damage([&] { store_.read(count, want_of, reading); })) return;
  if (count == 1) return on_damage(0);
  const std::size_t half = count / 2;
  read_each(half, want_of, reading, on_damage);
  read_each(
      count - half, [&](std::size_t index) { return want_of(half + index); },
      [&](Source& source, std::size_t index) { reading(source, half + index); },
      [&](std::size_t index) { on_damage(half + index); });
}

// A commit that has met damage has stored nothing, and its State is thrown away, so no write is applied by half. The
// calls that are cut off wait for the next batch in their order.
void Engine::commit_around_damage(std::vector<Taken>& batch, Now now) {
  commit_upkeep_apart(now);
  while (!batch.empty() && meets_damage([&] { commit_batch(batch, false, now); })) {
    if (batch.size() > 1) {
      shorten(batch, batch.size() / 2);
    } else if (batch.front().damaged) {
      refuse_unrecorded(batch.front());
      return;
    } else {
      batch.front().damaged = true;
    }
  }
}

void Engine::commit_upkeep_apart(Now now) {
  upkeep_.forget_step();
  const auto fails = [&](const std::function<void(chat::State&)>& decide) {
    return meets_damage([&] { transact({}, now, decide); });
  };
  if (fails([&](chat::State& state) { upkeep_.delete_some(state); })) {
    if (const auto user = upkeep_.narrow_deletion()) {
      note_damage({damage_.back().file(), "the deletion of the user \"" + *user +
                                              "\" leaves out what it cannot read; repeat it after a repair"});
    }
  }
  if (fails([&](chat::State& state) { upkeep_.sweep_some(state, now); })) upkeep_.narrow_sweep(store_, now);
  upkeep_.choose_acks(now);
  const std::size_t acks = upkeep_.chosen_acks();
  if (fails([&](chat::State& state) { upkeep_.settle_acks(state); })) upkeep_.narrow_acks(acks);
}

}  // namespace bida::engine
