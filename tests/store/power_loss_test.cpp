// The power fails before every step that the store takes on its files, and each folder that could be left is opened.

#include <gtest/gtest.h>

#include <set>

#include "store/commit.hpp"
#include "store/contract.hpp"
#include "store/simulated_store.hpp"

namespace bida::test {
namespace {

struct Crash {
  std::string moment;
  History::Bounds bounds;
  FolderImage image;
};

/// Lives the store's life up to the end of one phase, and gives each different crash within that phase.
std::vector<Crash> crashes_during(std::size_t phase, Unsynced unsynced, History& history) {
  SimulatedStore subject;
  for (std::size_t earlier = 0; earlier < phase; ++earlier) life_of_a_store()[earlier].run(subject, history);
  std::vector<Crash> crashes;
  std::mt19937_64 random(chosen_seed() + phase);
  const auto crash = [&](const std::string& moment) {
    Crash now{moment, history.bounds(), subject.files().after_crash(unsynced, random)};
    const Crash* last = crashes.empty() ? nullptr : &crashes.back();
    if (last == nullptr || last->image != now.image || last->bounds.confirmed != now.bounds.confirmed) {
      crashes.push_back(std::move(now));
    }
  };
  subject.files().watch([&](Step step, const std::string& name) {
    crash(describe(step, name));
    return Fault::none;
  });
  life_of_a_store()[phase].run(subject, history);
  subject.stop();
  crash("the end");
  return crashes;
}

void expect_survival(const Crash& crash, const History& history) {
  SCOPED_TRACE("a crash before: " + crash.moment + ", with " + std::to_string(crash.bounds.confirmed) + " commits");
  SimulatedStore survivor(crash.image);
  ASSERT_NO_THROW(survivor.store());
  EXPECT_EQ(history.difference(survivor.store(), crash.bounds), "");
}

class PowerLoss : public testing::TestWithParam<std::size_t> {
 protected:
  static void expect_survival_of_all(Unsynced unsynced) {
    History history(chosen_seed() + 1);
    const std::vector<Crash> crashes = crashes_during(GetParam(), unsynced, history);
    EXPECT_GE(crashes.size(), 5U);
    RecordProperty("crashes", static_cast<int>(crashes.size()));
    for (std::size_t i = 0; i < crashes.size() && !HasFailure(); ++i) expect_survival(crashes[i], history);
  }
};

TEST_P(PowerLoss, EveryConfirmedCommitSurvivesWhenUnsyncedWritesAreLost) {
  expect_survival_of_all(Unsynced::lost);
}

TEST_P(PowerLoss, EveryConfirmedCommitSurvivesWhenUnsyncedWritesAreTorn) {
  expect_survival_of_all(Unsynced::torn);
}

TEST_P(PowerLoss, EveryConfirmedCommitSurvivesWhenOnlyTheProcessDies) {
  expect_survival_of_all(Unsynced::kept);
}

INSTANTIATE_TEST_SUITE_P(During, PowerLoss, testing::Range(std::size_t{0}, life_of_a_store().size()),
                         [](const auto& phase) { return life_of_a_store()[phase.param].name; });

TEST(PowerLossAgainAndAgain, AStartMayBeCutShortToo) {
  History history(chosen_seed() + 3);
  std::mt19937_64 random(chosen_seed());
  const std::vector<Crash> firsts = crashes_during(1, Unsynced::torn, history);
  for (int round = 0; round < 4; ++round) {
    const Crash& first = firsts.at(random() % firsts.size());
    std::vector<Crash> seconds;
    SimulatedStore subject(first.image);
    subject.files().watch([&](Step step, const std::string& name) {
      seconds.push_back({first.moment + ", and then " + describe(step, name), first.bounds,
                         subject.files().after_crash(Unsynced::torn, random)});
      return Fault::none;
    });
    subject.store();
    subject.stop();
    ASSERT_GE(seconds.size(), 5U);
    for (std::size_t i = 0; i < seconds.size() && !HasFailure(); ++i) expect_survival(seconds[i], history);
  }
}

TEST(PowerLossAgainAndAgain, WhatAStartHasShownStaysThere) {
  std::mt19937_64 random(chosen_seed());
  History history(chosen_seed() + 2);
  FolderImage image;
  int unconfirmed_but_kept = 0;
  for (int life = 0; life < 30; ++life) {
    SimulatedStore subject(image);
    ASSERT_EQ(history.difference(subject.store(), history.bounds()), "") << "in life " << life;
    const std::size_t confirmed = history.bounds().confirmed;
    history.settle(subject.store());
    unconfirmed_but_kept += history.bounds().confirmed > confirmed ? 1 : 0;
    history.commit(subject.store(), static_cast<int>(random() % 2));

    // The power fails between a commit's write and its sync, and nothing after that reaches the disk.
    bool dark = false;
    subject.files().watch([&](Step step, const std::string& name) {
      if (!dark && describe(step, name) == "sync journal") {
        image = subject.files().after_crash(Unsynced::torn, random);
        dark = true;
      }
      return dark ? Fault::io_error : Fault::none;
    });
    ASSERT_THROW(history.commit(subject.store()), store::Failure);
    subject.stop();
  }
  EXPECT_GT(unconfirmed_but_kept, 0);
}

TEST(PowerLossAfterASync, WhatWasStagedDuringItIsNeitherVouchedForNorShown) {
  SimulatedStore subject;
  store::JournalStore& opened = subject.store();
  const auto stage_unread = [&](std::uint64_t unread) {
    return opened.stage([&](store::Source& /*source*/) -> store::Changes {
      return Commit().put(chat::User{.id = "al", .unread = unread});
    });
  };
  const auto read_unread = [](store::Source& source) { return chat::read_user(source, "al").unread; };
  const store::Mark first = stage_unread(1);
  store::Mark second = 0;
  subject.files().watch([&](Step step, const std::string& name) {
    if (second == 0 && describe(step, name) == "sync journal") second = stage_unread(2);
    return Fault::none;
  });

  EXPECT_EQ(opened.sync(), first);
  ASSERT_GT(second, first);
  EXPECT_EQ(read_from(opened, read_unread), 1U);
  std::mt19937_64 random(chosen_seed());
  SimulatedStore survivor(subject.files().after_crash(Unsynced::lost, random));
  EXPECT_EQ(read_from(survivor.store(), read_unread), 1U);

  EXPECT_EQ(opened.sync(), second);
  EXPECT_EQ(read_from(opened, read_unread), 2U);
  subject.stop();
}

}  // namespace
}  // namespace bida::test
