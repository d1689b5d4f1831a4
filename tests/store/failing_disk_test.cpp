// Each kind of step fails, in each phase of the store's life.

#include <gtest/gtest.h>

#include <set>

#include "store/simulated_store.hpp"

namespace bida::test {
namespace {

/// Those that need space. Syncing may too, but a sync that fails is tried by itself.
bool takes_space(Step step) {
  return step == Step::create || step == Step::write;
}

class FailingDisk : public testing::TestWithParam<std::size_t> {
 protected:
  static void live_until_phase(SimulatedStore& subject, History& history) {
    for (std::size_t earlier = 0; earlier < GetParam(); ++earlier) life_of_a_store()[earlier].run(subject, history);
  }

  static std::set<std::string> kinds_of_step(bool taking_space) {
    SimulatedStore subject;
    History history(chosen_seed() + 1);
    live_until_phase(subject, history);
    std::set<std::string> kinds;
    subject.files().watch([&](Step step, const std::string& name) {
      if (takes_space(step) == taking_space) kinds.insert(describe(step, name));
      return Fault::none;
    });
    life_of_a_store()[GetParam()].run(subject, history);
    subject.stop();
    return kinds;
  }

  /// A failure in the background may go unnoticed, so the phase need not throw. What it confirms must last.
  void expect_recovery(const SimulatedFiles::Watcher& faults) {
    SimulatedStore subject;
    History history(chosen_seed() + 1);
    live_until_phase(subject, history);
    subject.files().watch(faults);
    try {
      life_of_a_store()[GetParam()].run(subject, history);
    } catch (const store::Failure&) {
      ++failures_;
    }
    subject.files().watch({});
    ASSERT_NO_THROW(expect_survives_power_loss(subject, history)) << "before recovery";
    ASSERT_NO_THROW(subject.restart());
    ASSERT_EQ(history.difference(subject.store(), history.bounds()), "");
    history.settle(subject.store());
    history.commit(subject.store());
    ASSERT_NO_THROW(expect_survives_power_loss(subject, history)) << "after recovery";
  }

  void expect_survives_power_loss(SimulatedStore& subject, const History& history) {
    SimulatedStore survivor(subject.files().after_crash(Unsynced::torn, random_));
    EXPECT_EQ(history.difference(survivor.store(), history.bounds()), "");
  }

  std::mt19937_64 random_{chosen_seed()};
  int failures_ = 0;
};

TEST_P(FailingDisk, NothingConfirmedIsLostWhenTheDiskFills) {
  for (const std::string& kind : kinds_of_step(true)) {
    SCOPED_TRACE("full from: " + kind);
    bool full = false;
    expect_recovery([&](Step step, const std::string& name) {
      full = full || describe(step, name) == kind;
      return full && takes_space(step) ? Fault::no_space : Fault::none;
    });
  }
  EXPECT_GT(failures_, 0);
  RecordProperty("failures", failures_);
}

TEST_P(FailingDisk, NothingConfirmedIsLostWhenASyncOrAChangeOfNamesFails) {
  for (const std::string& kind : kinds_of_step(false)) {
    SCOPED_TRACE("failing once: " + kind);
    bool failed = false;
    expect_recovery([&](Step step, const std::string& name) {
      return describe(step, name) == kind && !std::exchange(failed, true) ? Fault::io_error : Fault::none;
    });
  }
  EXPECT_GT(failures_, 0);
  RecordProperty("failures", failures_);
}

INSTANTIATE_TEST_SUITE_P(During, FailingDisk, testing::Range(std::size_t{0}, life_of_a_store().size()),
                         [](const auto& phase) { return life_of_a_store()[phase.param].name; });

/// A full disk often still has room for names.
void expect_no_pile_while_full(SimulatedStore& subject, const History& history) {
  const std::size_t files_before = subject.files().image().size();
  subject.files().watch(
      [](Step step, const std::string&) { return step == Step::write ? Fault::no_space : Fault::none; });
  for (int attempt = 0; attempt < 20; ++attempt) ASSERT_THROW(subject.restart(), store::Failure);
  EXPECT_LE(subject.files().image().size(), files_before + 4);
  subject.files().watch({});
  subject.restart();
  EXPECT_EQ(history.difference(subject.store(), history.bounds()), "");
}

TEST(FullDisk, RecoveryFailsUntilThereIsSpaceAndLeavesNoPileOfFiles) {
  SimulatedStore subject;
  History history(chosen_seed() + 1);
  history.commit(subject.store(), 5);
  expect_no_pile_while_full(subject, history);

  // With no commit in the journal there is no table to write, and each attempt gets further.
  subject.files().watch([](Step step, const std::string& name) {
    return describe(step, name) == "write journal" ? Fault::no_space : Fault::none;
  });
  ASSERT_THROW(subject.restart(), store::Failure);
  expect_no_pile_while_full(subject, history);
}

}  // namespace
}  // namespace bida::test
