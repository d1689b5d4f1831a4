// Files are damaged while the store is stopped. It must then have everything, or fail and name the file.

#include <gtest/gtest.h>

#include <set>

#include "store/simulated_store.hpp"

namespace bida::test {
namespace {

constexpr std::size_t log_block_bytes = 32 * protocol::kib;
constexpr std::size_t log_header_bytes = 7;

struct Harm {
  std::string name;
  std::function<void(std::string& bytes, std::size_t offset)> apply;
};

void zero_from(std::string& bytes, std::size_t offset, std::size_t count) {
  count = std::min(count, bytes.size() - offset);
  bytes.replace(offset, count, count, '\0');
}

const std::vector<Harm>& kinds_of_harm() {
  static const std::vector<Harm> kinds = {
      {"ABitFlips", [](std::string& bytes, std::size_t offset) { bytes[offset] ^= 0x40; }},
      {"ASectorIsZeroed", [](std::string& bytes, std::size_t offset) { zero_from(bytes, offset, 512); }},
      {"TheRestIsZeroed", [](std::string& bytes, std::size_t offset) { zero_from(bytes, offset, SIZE_MAX); }},
      {"TheRestIsCutOff", [](std::string& bytes, std::size_t offset) { bytes.resize(offset); }},
  };
  return kinds;
}

/// Where each header of a log or manifest starts.
std::vector<std::size_t> header_offsets(const std::string& log) {
  std::vector<std::size_t> offsets;
  for (std::size_t at = 0; at < log.size();) {
    const std::size_t left_in_block = log_block_bytes - at % log_block_bytes;
    if (left_in_block < log_header_bytes) at += left_in_block;
    offsets.push_back(at);
    at += log_header_bytes + static_cast<std::uint8_t>(log[at + 4]) + 256 * static_cast<std::uint8_t>(log[at + 5]);
  }
  return offsets;
}

/// A store that was killed, with data in its tables and several blocks in its log.
class Damage : public testing::TestWithParam<std::size_t> {
 protected:
  Damage() {
    SimulatedStore subject({}, protocol::mib);
    history_.commit(subject.store(), 6);
    subject.restart();
    while (subject.files().image().at(file_like(subject.files().image(), ".log")).size() < 2 * log_block_bytes) {
      history_.commit(subject.store());
    }
    history_.commit(subject.store(), 3);
    image_ = subject.files().image();
  }

  /// The last whose name, without its number, is `kind`.
  static std::string file_like(const FolderImage& image, const std::string& kind) {
    std::string found;
    for (const auto& [name, bytes] : image) {
      if (describe(Step::write, name) == "write " + kind) found = name;
    }
    return found;
  }

  /// Whether it failed.
  bool expect_whole_or_named(const FolderImage& damaged, const std::string& name) {
    SimulatedStore subject(damaged);
    try {
      EXPECT_EQ(history_.difference(subject.store(), history_.bounds()), "");
      return false;
    } catch (const store::Failure& failure) {
      EXPECT_NE(std::string(failure.what()).find(name), std::string::npos) << failure.what();
      return true;
    }
  }

  void harm_at(const std::string& name, const std::set<std::size_t>& offsets) {
    for (const std::size_t offset : offsets) {
      SCOPED_TRACE(name + " at byte " + std::to_string(offset) + " of " + std::to_string(image_.at(name).size()));
      FolderImage damaged = image_;
      kinds_of_harm()[GetParam()].apply(damaged.at(name), offset);
      failures_ += expect_whole_or_named(damaged, name) ? 1 : 0;
      RecordProperty("cases", ++cases_);
    }
  }

  std::set<std::size_t> spread_over(const std::string& name, std::size_t count) {
    const std::size_t size = image_.at(name).size();
    std::set<std::size_t> offsets = {0, size - 1};
    for (; count > 0; --count) offsets.insert(random_() % size);
    return offsets;
  }

  void harm_log(const std::string& kind) {
    const std::string name = file_like(image_, kind);
    std::set<std::size_t> offsets = spread_over(name, 20);
    for (const std::size_t header : header_offsets(image_.at(name))) {
      for (std::size_t byte = 0; byte <= log_header_bytes; ++byte) offsets.insert(header + byte);
    }
    harm_at(name, offsets);
    EXPECT_GT(failures_, cases_ / 2);
  }

  History history_{chosen_seed() + 1};
  std::mt19937_64 random_{chosen_seed()};
  FolderImage image_;
  int cases_ = 0;
  int failures_ = 0;
};

TEST_P(Damage, InTheLog) {
  harm_log(".log");
}

TEST_P(Damage, InTheManifest) {
  harm_log("MANIFEST");
}

TEST_P(Damage, InAnyFile) {
  for (const auto& [name, bytes] : image_) {
    if (!bytes.empty()) harm_at(name, spread_over(name, name.ends_with(".sst") ? 8 : 1));
  }
  EXPECT_GT(failures_, 0);
}

INSTANTIATE_TEST_SUITE_P(When, Damage, testing::Range(std::size_t{0}, kinds_of_harm().size()),
                         [](const auto& harm) { return kinds_of_harm()[harm.param].name; });

using DamagedFolder = Damage;

TEST_F(DamagedFolder, AMissingFileIsNamedUnlessItHeldNoData) {
  for (const auto& [name, bytes] : image_) {
    SCOPED_TRACE(name);
    FolderImage damaged = image_;
    damaged.erase(name);
    const bool spare = name.ends_with(".synced") || name.starts_with("OPTIONS") || name == "IDENTITY";
    EXPECT_EQ(expect_whole_or_named(damaged, name), !spare);
  }
}

TEST_F(DamagedFolder, ARefusalChangesNothingSoThatARepairStillHelps) {
  for (const auto& [name, bytes] : image_) {
    FolderImage damaged = image_;
    damaged[name].resize(bytes.size() / 2);
    SimulatedStore refusing(damaged);
    try {
      refusing.store();
    } catch (const store::Failure&) {
      FolderImage repaired = refusing.files().image();
      EXPECT_EQ(repaired[name], damaged[name]) << name;
      repaired[name] = bytes;
      EXPECT_FALSE(expect_whole_or_named(repaired, name)) << name;
      ++failures_;
    }
  }
  EXPECT_GT(failures_, 0);
}

// As after a power cut, or in a copy made without the marks.
TEST_F(DamagedFolder, WithoutItsMarkALogIsStillRefusedWhenACommitFollowsTheDamage) {
  const std::string name = file_like(image_, ".log");
  image_.erase(name + ".synced");
  std::vector<std::size_t> headers = header_offsets(image_.at(name));
  headers.resize(headers.size() - 3);
  for (const std::size_t header : headers) {
    SCOPED_TRACE(header);
    FolderImage damaged = image_;
    zero_from(damaged.at(name), header, log_header_bytes);
    EXPECT_TRUE(expect_whole_or_named(damaged, name));
  }
}

}  // namespace
}  // namespace bida::test
