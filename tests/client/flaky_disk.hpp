#pragma once

#include <sqlite3.h>

#include "client/sqlite/schema.hpp"
#include "client/sqlite/sqlite_store.hpp"
#include "client/sqlite/state_file.hpp"

namespace bida::test {

/// Holds a SQLite store in memory whose commits can be made to fail.
class FlakyDisk {
 public:
  FlakyDisk() {
    sqlite::Database database(":memory:", client::throw_store_error);
    client::upgrade_schema(database, 0);
    sqlite3_commit_hook(database.connection(), refuses_commit, this);
    store_ = client::make_sqlite_store(std::move(database));
  }
  FlakyDisk(const FlakyDisk&) = delete;
  FlakyDisk& operator=(const FlakyDisk&) = delete;

  client::Store& store() { return *store_; }

  bool failing = false;
  int commits = 0;

 private:
  static int refuses_commit(void* self) {
    auto& disk = *static_cast<FlakyDisk*>(self);
    if (disk.failing) return 1;
    ++disk.commits;
    return 0;
  }

  std::unique_ptr<client::Store> store_;
};

}  // namespace bida::test
