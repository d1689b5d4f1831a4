#include "engine/presence.hpp"

#include <gtest/gtest.h>

namespace bida::engine {
namespace {

TEST(WatchingAgain, RepeatsAStatusOnceAndStillEndsThatOfSomeoneWhoIsHiddenMeanwhile) {
  Presence presence(nullptr);
  const auto watch = [&] { presence.watch(1, {"bo"}, {}); };
  const auto news = [&](bool may_see) { return presence.news(1, {"bo", true, may_see}); };
  watch();
  EXPECT_EQ(news(false), std::nullopt);
  EXPECT_EQ(news(true), true);
  watch();
  EXPECT_EQ(news(true), true);
  EXPECT_EQ(news(true), std::nullopt);
  watch();
  EXPECT_EQ(news(false), false);
  watch();
  EXPECT_EQ(news(false), std::nullopt);
}

}  // namespace
}  // namespace bida::engine
