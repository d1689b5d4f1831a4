#include "chat/search/words.hpp"

#include <gtest/gtest.h>

namespace bida::chat {
namespace {

using Parts = std::vector<std::string>;

std::string times(std::size_t count, std::string_view text) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

// Indexes hold folded text, so a change to any of these needs a new search::index_version.
TEST(Words, FoldingDropsCaseWidthAndAccentsAndKeepsVowels) {
  EXPECT_EQ(fold("Crème BRÛLÉE, ＷＩＤＥ Straße Łódź İzmir"), " creme brulee wide strasse lodz izmir ");
  EXPECT_EQ(fold("iPhone手机，東京ﾀﾜｰ"), " iphone 手机 東京タワー ");
  EXPECT_EQ(fold("किताब が กิน"), " किताब が กิน ");
  EXPECT_EQ(fold("كِتـاب ΟΔΌΣ"), " كتاب οδοσ ");
  EXPECT_EQ(fold("ok👍🏽"), " ok 👍 ");
  EXPECT_EQ(fold(" ?! _ "), "");
}

TEST(Words, ALongTextIsFoldedAsItsPartsAre) {
  for (std::size_t offset = 0; offset < 8; ++offset) {
    const std::string start(offset + 1, 'x');
    EXPECT_EQ(fold(start + times(400, " ｶﾞ")), " " + start + times(400, " ガ") + " ");
  }
}

TEST(Words, AMessageOfNothingButCombiningMarksOrLigaturesStaysBounded) {
  EXPECT_EQ(fold("a" + times(16'000, "\u0301\u0316")), " a ");
  EXPECT_LT(fold(times(21'000, "ﷺ")).size(), 300'000U);
}

TEST(Words, AQueryBecomesSubstringsOfFoldedText) {
  EXPECT_EQ(SearchText("Hello wor").parts(), (Parts{" hello ", " wor"}));
  EXPECT_EQ(SearchText("“New  York” 北京").parts(), (Parts{" new york ", "北京"}));
  EXPECT_EQ(SearchText("a \"new yo").parts(), (Parts{" new yo", " a "}));
  EXPECT_EQ(SearchText("\"\" * -").parts(), Parts());
}

}  // namespace
}  // namespace bida::chat
