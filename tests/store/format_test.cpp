// Once a format is released, its fixture and the commits below never change: a later format gets its own, and every
// later release must still open this one whole.

#include <gtest/gtest.h>
#include <rocksdb/db.h>

#include <array>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "store/local/journal_store.hpp"
#include "store/local/rocksdb/rocks_disk.hpp"
#include "store/memory_disk.hpp"
#include "store/model_store.hpp"
#include "store/scratch_folder.hpp"

namespace bida::test {
namespace {

using namespace model;
using store::JournalStore;

constexpr std::string_view fixture_hash_key = "a key of sixteen";
/// RocksDB's name for each store::Space.
constexpr std::array family_names = {"default", "bodies"};
constexpr std::array journal_names = {"journal-0", "journal-1"};
constexpr std::uint64_t fixture_at = 1'790'000'000'000;
constexpr RequestHash fixture_hash = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};

/// Every table and every field, each with a value of its own. It takes the numbers 16 to 19.
Changes first_commit() {
  const std::string uuid = "01900000-0000-7000-8000-000000000001";
  Changes::OfUser al{"al", {{11, fixture_at + 11}, {}, fixture_at + 1, 3, 300, 1, uuid, false, true}};
  al.events.push_back({EventType::message, "", 17, 1, "bø", "group:g", 1, fixture_at + 1});
  // The rest are in the order of their stored numbers.
  for (const EventType type :
       {EventType::edited, EventType::recalled, EventType::reacted, EventType::read, EventType::delivered,
        EventType::members, EventType::group, EventType::blocked, EventType::muted, EventType::invalidated}) {
    const std::uint64_t pos = al.events.size() + 1;
    al.events.push_back({.type = type, .fields = R"("on":true)", .pos = pos, .at = fixture_at + pos});
  }
  Changes changes{.users = {al, {"bø", {.banned = true}}},
                  .chats = {{"group:g", Chat{16, 2, 3, 4, "al", true}}, {"users:al\tbø", Chat{.number = 19}}},
                  .profiles = {{"group:g", {"G", R"({"a":1})"}}},
                  .members = {{"group:g", "al", Member{"al", 1, 2, 3, 4, 5, 6, 7, true, false}}},
                  .messages = {{16,
                                {{1, fixture_at + 1, "bø", "m1", 0, true, false, {17}, {{"👍", "al"}}},
                                 {2, fixture_at + 2, "al", uuid, 1, false, false, {18}}}}},
                  .bodies = {{17, R"("text":"one")"}, {18, R"("text":"two")"}},
                  .verdicts = {{"al", uuid, {fixture_hash, std::nullopt, R"("seq":2)"}, true}},
                  .links = {{{"al", "group:g"}, true}},
                  .blocks = {{{"al", "bø"}, true}},
                  .deletions = {{"al", Deletion{"al", "group:g", 1}}}};
  using enum protocol::ErrorCode;
  for (const auto code : {invalid, too_large, forbidden, rejected, not_found, exists, id_conflict, unknown_type}) {
    changes.verdicts.push_back({"bø", std::string(name_of(code)), {fixture_hash, code, "no"}});
  }
  return changes;
}

/// Every kind of edit in the journal. It takes the numbers 32 and 33.
Changes second_commit() {
  Changes::OfUser al{"al", first_commit().users[0].record};
  al.record.floor = {1, fixture_at + 1};
  al.record.head = {12, fixture_at + 12};
  al.events = {{EventType::edited, "", 32, 0, "", "group:g", 12, fixture_at + 12}};
  return {.users = {al},
          .chats = {{"users:al\tbø", std::nullopt}},
          .members = {{"group:g", "al", Member{.user = "al", .last_pos = 12, .has_written = true}, 7}},
          .messages = {{16, {}, {{2, fixture_at + 2, "al", "m2", 0, false, true, {18, 32}}}}},
          .bodies = {{32, R"("text":"2")"}, {33, R"("text":")" + std::string(1024, 'L') + '"'}},
          .erased_bodies = {{18, R"("recalled":true)"}}};
}

/// Bytes other than letters and digits are written as `%` and two hexadecimal digits.
std::string escaped(std::string_view bytes) {
  std::ostringstream text;
  for (const unsigned char byte : bytes) {
    if (std::isalnum(byte) != 0) {
      text << byte;
    } else {
      text << '%' << std::hex << std::setw(2) << std::setfill('0') << unsigned{byte};
    }
  }
  return text.str();
}

std::string unescaped(const std::string& text) {
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); at += text[at] == '%' ? 3 : 1) {
    bytes += text[at] == '%' ? static_cast<char>(std::stoi(text.substr(at + 1, 2), nullptr, 16)) : text[at];
  }
  return bytes;
}

std::string file_bytes(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

/// A line for each key, `FAMILY KEY=VALUE`, and for each journal file, `file NAME=BYTES`.
std::string fixture_text() {
  return file_bytes(BIDA_FORMAT_1_FIXTURE);
}

/// With RocksDB's own interface, so that none of our code has a say.
void write_rows(const std::string& folder, const std::string& text) {
  rocksdb::Options options;
  options.create_if_missing = true;
  rocksdb::DB* opened = nullptr;
  ASSERT_TRUE(rocksdb::DB::Open(options, folder, &opened).ok());
  const std::unique_ptr<rocksdb::DB> db(opened);
  std::map<std::string, rocksdb::ColumnFamilyHandle*> families = {{family_names[0], db->DefaultColumnFamily()}};
  std::vector<std::unique_ptr<rocksdb::ColumnFamilyHandle>> made;
  std::istringstream lines(text);
  for (std::string family, row; lines >> family >> row;) {
    const std::size_t equals = row.find('=');
    if (family == "file") {
      std::ofstream(folder + "/" + row.substr(0, equals), std::ios::binary) << unescaped(row.substr(equals + 1));
      continue;
    }
    if (!families.contains(family)) {
      ASSERT_TRUE(db->CreateColumnFamily(options, family, &families[family]).ok());
      made.emplace_back(families[family]);
    }
    ASSERT_TRUE(
        db->Put({}, families[family], unescaped(row.substr(0, equals)), unescaped(row.substr(equals + 1))).ok());
  }
}

TEST(Format, Version1OpensWhole) {
  const ScratchFolder folder;
  write_rows(folder.path(), fixture_text());
  ModelStore expected;
  expected.apply(first_commit());
  expected.apply(second_commit());

  const auto disk = store::make_rocks_disk({folder.path()});
  JournalStore opened(*disk, {"some other bytes"});
  EXPECT_EQ(expected.difference(opened), "");
  EXPECT_EQ(opened.hash_key(), fixture_hash_key);
  EXPECT_GT(opened.next_number(), 33U);
  EXPECT_TRUE(opened.purge_erased());
  EXPECT_EQ(disk->get(store::Space::index, "!format"), "2");
}

TEST(Format, Version2KeepsTheBytesOfWhatVersion1CouldStore) {
  const ScratchFolder folder;
  const auto disk = store::make_rocks_disk({folder.path()});
  JournalStore first(*disk, {std::string(fixture_hash_key)});
  for (std::uint64_t number = 16; number <= 19; ++number) ASSERT_EQ(first.next_number(), number);
  first.commit(first_commit());
  JournalStore second(*disk, {});
  for (std::uint64_t number = 32; number <= 33; ++number) ASSERT_EQ(second.next_number(), number);
  second.commit(second_commit());

  std::string text;
  for (std::size_t space = 0; space < family_names.size(); ++space) {
    disk->scan(static_cast<store::Space>(space), "", "\xff", [&](std::string_view key, std::string_view value) {
      text += family_names.at(space) + (" " + escaped(key) + "=" + escaped(value) + "\n");
      return true;
    });
  }
  for (const std::string name : journal_names) {
    // Each record here ends in a number that is not 0. The zeros after the last are only room.
    const std::string bytes = file_bytes(folder.path() + "/" + name);
    text += "file " + name + "=" + escaped(bytes.substr(0, bytes.find_last_not_of('\0') + 1)) + "\n";
  }
  const std::string version_1_mark = "default %21format=1";
  std::string expected = fixture_text().replace(0, version_1_mark.size(), "default %21format=2");
  // Version 1 had this row only once there had been a webhook.
  expected.insert(expected.find("default Ial"), "default %21webhooks=%00%00%00%00%00%00%00%00\n");
  EXPECT_EQ(text, expected);
}

TEST(Format, ANewerVersionIsRefusedAndLeftAsItWas) {
  MemoryDisk disk;
  disk.rows(store::Space::index) = {{"!format", "3"}};
  disk.journal = {{1, "\xff is no edit of version 2"}};
  MemoryDisk before = disk;
  try {
    const JournalStore opened(disk, {});
    FAIL() << "it opened";
  } catch (const store::Failure& failure) {
    EXPECT_STREQ(failure.what(),
                 "the data has format version 3, and this release reads only up to 2; run a newer release of bida");
  }
  EXPECT_EQ(disk.rows(store::Space::index), before.rows(store::Space::index));
  EXPECT_EQ(disk.journal, before.journal);
}

}  // namespace
}  // namespace bida::test
