// A read that meets damaged data fails only what needs it. A store says no more than that a whole call has failed, so
// the work is halved and tried again until the one request, connection or acknowledgement is found.

#include "engine/engine.hpp"

namespace bida::engine {

using namespace model;

namespace {

/// A driver that never takes them loses the rest.
constexpr std::size_t most_damage_kept = 4096;

/// `fails` does the work from one index up to another, and says whether it has met damage.
void halve_around_damage(std::size_t begin, std::size_t end, const std::function<bool(std::size_t, std::size_t)>& fails,
                         const std::function<void(std::size_t)>& on_damage) {
  if (begin == end || !fails(begin, end)) return;
  if (end - begin == 1) {
    on_damage(begin);
    return;
  }
  const std::size_t middle = begin + (end - begin) / 2;
  halve_around_damage(begin, middle, fails, on_damage);
  halve_around_damage(middle, end, fails, on_damage);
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

void Engine::note_damage(const store::Damaged& damage) {
  if (damage_.size() < most_damage_kept) damage_.push_back(damage);
}

void Engine::read_each(const store::Readings& readings, const std::function<void(std::size_t)>& on_damage) {
  const auto read_part = [&](std::size_t begin, std::size_t end) {
    store::Readings part = readings;
    part.count = end - begin;
    part.run = [&](store::Source& source, std::size_t index) { readings.run(source, begin + index); };
    // A reading that is repeated gets no less than the newest.
    if (part.count < readings.count) part.latest_commit_will_do = {};
    return meets_damage([&] { store_.read(part); });
  };
  halve_around_damage(0, readings.count, read_part, on_damage);
}

void Engine::read_together(std::size_t count,
                           const std::function<void(chat::State&, std::size_t, std::size_t)>& reading,
                           const std::function<void(std::size_t)>& on_damage) {
  const auto read_part = [&](std::size_t begin, std::size_t end) {
    const auto in_one_state = [&](store::Source& source) {
      chat::State state(source, 0);
      reading(state, begin, end);
    };
    return meets_damage([&] { store_.read_once(in_one_state); });
  };
  halve_around_damage(0, count, read_part, on_damage);
}

// A commit that has met damage has stored nothing, and its State is thrown away, so no write is applied by half. The
// calls that are cut off wait for the next batch in their order.
void Engine::commit_around_damage(std::vector<Taken>& batch, Now now) {
  commit_receipts_apart(now);
  while (!batch.empty() && meets_damage([&] { commit_batch(batch, now); })) {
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

void Engine::commit_receipts_apart(Now now) {
  receipts_.forget_chosen();
  receipts_.choose(now);
  std::vector<Taken> no_calls;
  if (meets_damage([&] { commit_batch(no_calls, now); })) receipts_.narrow();
}

}  // namespace bida::engine
