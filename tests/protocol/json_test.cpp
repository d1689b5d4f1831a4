#include "protocol/json.hpp"

#include <gtest/gtest.h>

#include <random>

#include "protocol/json_depth.hpp"

namespace bida::protocol {
namespace {

TEST(Json, NumbersKeepEveryDigit) {
  const std::string text = R"({"a":0.1234567890123456789,"b":123456789012345678901234567890,"c":-1E+2,"d":1.0,"e":-0})";
  EXPECT_EQ(Json::parse(text).value().dump(), text);
}

TEST(Json, AnIntegerIsWholeNotNegativeAndBelowTwoToThe53) {
  EXPECT_EQ(Json::parse("9007199254740991")->integer(), max_integer);
  for (const char* other : {"9007199254740992", "-1", "1.5", "1e3", "\"1\"", "null"}) {
    EXPECT_FALSE(Json::parse(other)->integer()) << other;
  }
}

TEST(Json, RefusesWhatIsNotOneValueInValidUtf8) {
  for (const char* bad : {"", "{", "{} {}", "{\"a\":1,}", "\"\xff\"", R"("\ud83d")", "\"a\nb\""}) {
    std::string why;
    EXPECT_FALSE(Json::parse(bad, &why)) << bad;
    EXPECT_NE(why, "");
  }
}

TEST(Json, EndlessNestingIsRefusedWithoutUsingUpTheStack) {
  std::string why;
  EXPECT_FALSE(Json::parse(std::string(1'000'000, '['), &why));
  EXPECT_EQ(why, json_too_deep);
}

TEST(Json, SortedOrderReachesNestedObjectsAndLeavesArraysAlone) {
  EXPECT_EQ(Json::parse(R"({ "b": [2, {"z": 1, "y": null}], "a": true })")->dump(Json::KeyOrder::sorted),
            R"({"a":true,"b":[2,{"y":null,"z":1}]})");
}

TEST(Json, EachCharacterThatNeedsAnEscapeGetsOneWhereverItStands) {
  for (std::size_t size = 1; size <= 26; ++size) {
    for (std::size_t place = 0; place < size; ++place) {
      for (const char special : {'\0', '\x1f', '"', '\\'}) {
        std::string text(size, 'a');
        text[place] = special;
        ASSERT_EQ(Json::parse(ObjectWriter().string("k", text).take()).value()["k"].string(), text);
      }
    }
  }
}

TEST(Json, AnyTextComesBackByteForByte) {
  const std::vector<std::string> pieces = {
      std::string(1, '\0'), "\x1b[31m",           "\"",       "\\", "\n", "\x7f", "a", "必达",
      "\xe2\x80\xa8",       "👨‍👩‍👧", "</script>"};
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    for (auto count = random() % 40; count > 0; --count) text += pieces[random() % pieces.size()];
    const Json parsed = Json::parse(ObjectWriter().string("text", text).take()).value();
    ASSERT_EQ(parsed["text"].string(), text);
  }
}

}  // namespace
}  // namespace bida::protocol
