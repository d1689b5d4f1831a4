// Files are damaged while the store is stopped. It must then have everything, or fail and name the file.

#include <gtest/gtest.h>

#include <set>

#include "store/contract.hpp"
#include "store/simulated_store.hpp"

namespace bida::test {
namespace {

constexpr std::string_view journal_header_start = "\xff\xfe\xfd\xfc";
constexpr std::size_t journal_header_bytes = 32;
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

/// Where each header of a manifest starts.
std::vector<std::size_t> manifest_headers(const std::string& log) {
  std::vector<std::size_t> offsets;
  for (std::size_t at = 0; at < log.size();) {
    const std::size_t left_in_block = log_block_bytes - at % log_block_bytes;
    if (left_in_block < log_header_bytes) at += left_in_block;
    offsets.push_back(at);
    at += log_header_bytes + static_cast<std::uint8_t>(log[at + 4]) + 256 * static_cast<std::uint8_t>(log[at + 5]);
  }
  return offsets;
}

std::vector<std::size_t> journal_headers(const std::string& journal) {
  std::vector<std::size_t> offsets;
  for (std::size_t at = 0; (at = journal.find(journal_header_start, at)) != std::string::npos; ++at)
    offsets.push_back(at);
  return offsets;
}

/// A store that was killed while a checkpoint was under way: it has commits in its tables, and in both journal files.
class Damage : public testing::TestWithParam<std::size_t> {
 protected:
  Damage() {
    SimulatedStore subject({}, protocol::mib);
    history_.commit(subject.store(), 12);
    subject.restart();
    purge_fully(subject.store());
    history_.commit(subject.store(), 4);
    // Until a checkpoint is in the manifest, it has changed no file that was there before.
    image_ = subject.files().image();
    subject.store().start_checkpoint();
    history_.commit(subject.store(), 4);
    subject.stop();
    for (const auto& [name, bytes] : subject.files().image()) {
      if (name.starts_with("journal")) image_[name] = bytes;
    }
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

  void harm_records(const std::string& name, const std::vector<std::size_t>& headers, std::size_t header_bytes,
                    std::size_t stride) {
    ASSERT_GE(headers.size(), 4U);
    std::set<std::size_t> offsets = spread_over(name, 4);
    for (const std::size_t header : headers) {
      for (std::size_t byte = 0; byte <= header_bytes; byte += stride) offsets.insert(header + byte);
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

TEST_P(Damage, InTheJournal) {
  for (const std::string name : {"journal-0", "journal-1"}) {
    harm_records(name, journal_headers(image_.at(name)), journal_header_bytes + 3, 7);
  }
}

TEST_P(Damage, InTheManifest) {
  const std::string name = file_like(image_, "MANIFEST");
  harm_records(name, manifest_headers(image_.at(name)), log_header_bytes, 1);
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
TEST_F(DamagedFolder, WithoutItsMarkAJournalIsStillRefusedWhenACommitFollowsTheDamage) {
  image_.erase("journal.synced");
  int taken_for_torn = 0;
  for (const std::string name : {"journal-0", "journal-1"}) {
    for (const std::size_t header : journal_headers(image_.at(name))) {
      FolderImage damaged = image_;
      zero_from(damaged.at(name), header, journal_header_bytes);
      SimulatedStore subject(damaged);
      try {
        const std::size_t all_but_the_last = history_.bounds().confirmed - 1;
        EXPECT_EQ(history_.difference(subject.store(), {all_but_the_last, all_but_the_last}), "");
        ++taken_for_torn;
      } catch (const store::Failure&) {
        ++failures_;
      }
    }
  }
  EXPECT_EQ(taken_for_torn, 1);
  EXPECT_GE(failures_, 7);
}

}  // namespace
}  // namespace bida::test
