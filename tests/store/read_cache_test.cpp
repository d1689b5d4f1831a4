#include "store/read_cache.hpp"

#include <gtest/gtest.h>

#include <map>

#include "store/notes.hpp"

namespace bida::test {
namespace {

/// Fetches from a map, and notes what each fetch was asked for.
class Rehearsal : public store::ReadCache, public testing::Test {
 protected:
  using Fetches = std::vector<std::vector<std::string>>;

  std::string value_of(std::string_view item) { return std::string(get(OldNote::table, "al", item).value_or("")); }

  std::string items_in(std::string from, std::string to, std::size_t limit) {
    std::string items;
    scan(OldNote::table, {"al", std::move(from), std::move(to), limit}, [&](std::string_view item, std::string_view) {
      items += item;
      return true;
    });
    return items;
  }

  /// Each row names the next.
  std::map<std::string, std::string> stored_ = {{"a", "b"}, {"b", "c"}, {"c", "d"}, {"d", "e"}};
  Fetches fetches_;
  std::uint64_t numbers_taken_ = 0;

 private:
  void fetch(std::vector<store::Read> reads, bool /*needed*/) override {
    fetches_.emplace_back();
    for (const store::Read& read : reads) {
      const store::Range& range = read.range;
      fetches_.back().push_back(read.is_single ? range.from : range.from + ".." + range.to);
      Rows rows;
      for (auto row = stored_.lower_bound(range.from); row != stored_.end() && rows.size() < range.limit; ++row) {
        if (read.is_single ? row->first == range.from : range.to.empty() || row->first < range.to)
          rows.emplace_back(keep(row->first), keep(row->second));
      }
      remember(read, rows);
    }
  }

  std::uint64_t take_number() override { return ++numbers_taken_; }
  std::string_view hash_key() override { return {}; }
};

TEST_F(Rehearsal, TheMissesOfABatchAreFetchedTogetherAndEachOnce) {
  const std::vector<std::string> wanted = {"a", "absent", "b"};
  std::vector<std::string> found(wanted.size());
  run({0, 1, 2}, [&](std::size_t index) {
    found[index] = value_of(wanted[index]);
    found[index] += value_of("d");
    found[index] += items_in("b", "d", SIZE_MAX);
  });
  EXPECT_EQ(found, (std::vector<std::string>{"bebc", "ebc", "cebc"}));
  EXPECT_EQ(fetches_, (Fetches{{"a", "d", "b..d", "absent", "b"}}));
}

TEST_F(Rehearsal, AReadThatDependsOnAnotherTakesOneMoreFetchAndFinishedWorkDoesNotRunAgain) {
  std::vector<std::string> found = {"", ""};
  std::vector<int> runs = {0, 0};
  run({0, 1}, [&](std::size_t index) {
    ++runs[index];
    found[index] = value_of(index == 0 ? "a" : "d");
    expect(!found[index].empty(), "the row is there");
    if (index == 0) found[index] = value_of(found[index]);
  });
  EXPECT_EQ(found, (std::vector<std::string>{"c", "e"}));
  EXPECT_EQ(runs, (std::vector{3, 2}));
  EXPECT_EQ(fetches_, (Fetches{{"a", "d"}, {"b"}}));
}

TEST_F(Rehearsal, ALongChainOfReadsIsNotRehearsedForEachLink) {
  constexpr int links = 100;
  for (int link = 0; link < links; ++link) stored_[std::to_string(link)] = std::to_string(link + 1);
  std::string item;
  int runs = 0;
  run({0}, [&](std::size_t) {
    ++runs;
    item = "0";
    for (int link = 0; link < links && !has_missed(); ++link) item = value_of(item);
  });
  EXPECT_EQ(item, std::to_string(links));
  EXPECT_LT(runs, links / 2);
}

TEST_F(Rehearsal, ItUsesUpNoNumbers) {
  std::vector<std::uint64_t> numbers;
  run({0}, [&](std::size_t) {
    numbers = {next_number()};
    const std::string next = value_of("a");
    numbers.push_back(next_number());
    if (!has_missed() && !value_of(next).empty()) numbers.push_back(next_number());
  });
  EXPECT_EQ(fetches_.size(), 2U);
  EXPECT_EQ(numbers, (std::vector<std::uint64_t>{1, 2, 3}));
  EXPECT_EQ(numbers_taken_, 3U);
}

TEST_F(Rehearsal, AScanAnswersLaterReadsOnlyAsFarAsItsLimitLetItSee) {
  EXPECT_EQ(items_in("a", "", 2), "ab");
  EXPECT_EQ(value_of("b"), "c");
  EXPECT_EQ(value_of("aa"), "");
  EXPECT_EQ(items_in("a", "b", SIZE_MAX), "a");
  EXPECT_EQ(fetches_.size(), 1U);
  EXPECT_EQ(value_of("c"), "d");
  EXPECT_EQ(items_in("b", "", 2), "bc");
  EXPECT_EQ(fetches_, (Fetches{{"a.."}, {"c"}, {"b.."}}));
}

}  // namespace
}  // namespace bida::test
