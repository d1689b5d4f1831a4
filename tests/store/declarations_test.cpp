// What follows from declaring a record: how it gains a field, and that the tests of the stores cover it.

#include <gtest/gtest.h>

#include "store/commit.hpp"
#include "store/local/journal_store.hpp"
#include "store/memory_disk.hpp"
#include "store/notes.hpp"
#include "store/workload.hpp"

namespace bida::test {
namespace {

std::string bytes_of(const auto& record) {
  protocol::Buffer bytes;
  store::encode_fields(bytes, record);
  return std::string(bytes.view());
}

TEST(ANewField, IsEmptyInARecordThatWasStoredBefore) {
  NewNote used_before{"other", 1, "red", {2}};
  store::decode(used_before, "title", bytes_of(OldNote{"title", 7}));
  EXPECT_EQ(used_before, (NewNote{"title", 7}));
}

TEST(ANewField, TakesNoBytesWhileItIsEmpty) {
  EXPECT_EQ(bytes_of(NewNote{"title", 7}), bytes_of(OldNote{"title", 7}));
}

TEST(ANewField, ComesBackWhicheverOfItsNeighboursAreEmpty) {
  for (const NewNote& written : {NewNote{"t", 2, "red"}, NewNote{"t", 3, "", {2, 3}}, NewNote{"t", 0, "\3", {0}}}) {
    NewNote read;
    store::decode(read, "t", bytes_of(written));
    EXPECT_EQ(read, written);
  }
}

TEST(ANewField, IsNotSilentlyDroppedByTheOlderDeclaration) {
  OldNote read;
  EXPECT_THROW(store::decode(read, "title", bytes_of(NewNote{"title", 7, "red"})), store::Damaged);
}

TEST(TheWorkload, MakesEachKindOfChangeThatATableAllows) {
  using enum store::Change::Op;
  using Kind = store::Table::Kind;
  MemoryDisk disk;
  store::JournalStore opened(disk, {"0123456789abcdef"});
  ModelStore model;
  Workload workload(1);
  std::map<const store::Table*, std::set<store::Change::Op>> made;
  std::map<const store::Table*, std::set<bool>> in_a_pack;
  for (int commits = 0; commits < 40; ++commits) {
    model.learn_numbers(opened);
    const store::Changes changes = workload.next(model, opened);
    opened.commit(changes);
    model.apply(changes);
    changes.for_each([&](const store::Change& change) {
      const store::Table& table = *change.table;
      made[&table].insert(change.op);
      if (table.is_packed) in_a_pack[&table].insert(table.locked_by->packs(change.owner));
    });
  }
  for (const store::Layout& layout : chat::schema()) {
    const store::Table& table = *layout.table;
    const bool is_log = table.kind == Kind::log;
    const std::set<store::Change::Op>& ops = made[&table];
    SCOPED_TRACE(table.name);
    EXPECT_EQ(ops.contains(insert), table.lock_order == 0);
    EXPECT_EQ(ops.contains(put), is_log ? table.put_code != 0 : !table.is_numbered);
    EXPECT_EQ(ops.contains(erase), table.kind == Kind::rows || table.kind == Kind::queue);
    EXPECT_EQ(ops.contains(trim), is_log && layout.item.back().type == store::Column::Type::number);
    EXPECT_EQ(in_a_pack[&table].size(), table.is_packed ? 2U : 0U);
  }
}

}  // namespace
}  // namespace bida::test
