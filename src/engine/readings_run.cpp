// A store says no more than that a whole call has met damage, so the readings are halved and tried again until the one
// that needs the damaged data is found.

#include <span>

#include "engine/readings.hpp"

namespace bida::engine {
namespace {

class Run {
 public:
  Run(store::Store& store, const chat::Policy& policy, std::size_t most_event_bytes, store::Readings::Place place)
      : store_(store), policy_(policy), most_event_bytes_(most_event_bytes), place_(place) {}

  void read_around_damage(std::span<Reading> readings) {
    if (!meets_damage(readings, true)) return;
    if (readings.size() > 1) {
      read_around_damage(readings.first(readings.size() / 2));
      read_around_damage(readings.subspan(readings.size() / 2));
      return;
    }
    auto& what = readings[0].what;
    // These can leave a part out only if they learn which, from a read that is made on the spot.
    const bool may_rehearse =
        !std::holds_alternative<AnswerReading>(what) && !std::holds_alternative<PresenceReading>(what);
    if (!may_rehearse && !meets_damage(readings, false)) return;
    while (std::visit([](auto& kind) { return kind.pass_damage(); }, what) && meets_damage(readings, may_rehearse)) {
    }
  }

  ReadReport report;

 private:
  bool meets_damage(std::span<Reading> readings, bool may_rehearse) {
    const auto run = [&](store::Source& source, std::size_t index) { read(source, readings[index]); };
    try {
      store_.read({readings.size(), run, may_rehearse, place_});
      return false;
    } catch (const store::Damaged& damage) {
      report.damage.push_back(damage);
      return true;
    }
  }

  void read(store::Source& source, Reading& reading) {
    reading.is_put_off = false;
    if (reading.is_abandoned) return;
    auto* inbox = std::get_if<InboxReading>(&reading.what);
    if (inbox != nullptr) {
      // Its last run was a rehearsal, or another reading has met damage since.
      event_bytes_ -= inbox->bytes();
      inbox->found = {};
      reading.is_put_off = event_bytes_ >= most_event_bytes_;
      if (reading.is_put_off) return;
    }
    std::visit([&](auto& kind) { kind.run({source, policy_, reading.caller, reading.user}); }, reading.what);
    if (inbox != nullptr) event_bytes_ += inbox->bytes();
  }

  store::Store& store_;
  const chat::Policy& policy_;
  std::size_t most_event_bytes_;
  store::Readings::Place place_;
  std::size_t event_bytes_ = 0;
};

}  // namespace

ReadReport run_readings(store::Store& store, const chat::Policy& policy, std::vector<Reading>& readings,
                        std::size_t event_bytes, store::Readings::Place place) {
  Run run(store, policy, event_bytes, place);
  try {
    run.read_around_damage(readings);
  } catch (const store::Failure& failure) {
    run.report.failure = failure.what();
  }
  return std::move(run.report);
}

}  // namespace bida::engine
