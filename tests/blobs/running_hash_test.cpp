#include "blobs/running_hash.hpp"

#include <gtest/gtest.h>

namespace bida::blobs {
namespace {

RunningHash taken_up(const RunningHash& saved, std::uint64_t bytes, std::string_view last_bytes) {
  RunningHash hash(saved.state(), bytes);
  hash.add(last_bytes.substr(last_bytes.size() - bytes % RunningHash::block_bytes));
  return hash;
}

TEST(RunningHash, GivesTheDigestOfTheStandardsExample) {
  RunningHash hash;
  hash.add("abc");
  EXPECT_EQ(hash.digest(), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(RunningHash, CanBeTakenUpAfterAnyByte) {
  std::string text;
  for (int number = 0; text.size() < 300; ++number) text += std::to_string(number);
  RunningHash whole;
  whole.add(text);
  for (std::size_t cut = 0; cut <= text.size(); ++cut) {
    RunningHash first;
    first.add(text.substr(0, cut));
    RunningHash second = taken_up(first, cut, text.substr(0, cut));
    second.add(text.substr(cut));
    EXPECT_EQ(second.digest(), whole.digest()) << cut;
  }
}

TEST(RunningHash, CanBeTakenUpWhereItsCountOfBitsHasPassedOneWord) {
  const std::string part((1U << 20U) + 1, 'x');
  RunningHash hash;
  std::uint64_t bytes = 0;
  for (; bytes <= 1U << 29U; bytes += part.size()) hash.add(part);
  EXPECT_EQ(taken_up(hash, bytes, part).digest(), hash.digest());
}

}  // namespace
}  // namespace bida::blobs
