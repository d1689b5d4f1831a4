#pragma once

#include <rocksdb/db.h>

#include <map>
#include <mutex>
#include <string>

#include "store/store.hpp"

namespace bida::store {

/// Finds the table that a corruption is in. It serves one opening of a database, and any thread may call it.
class DamageLocator {
 public:
  Damaged locate(rocksdb::DB& db, const rocksdb::Status& corruption);

 private:
  std::mutex mutex_;
  std::map<std::string, std::string> paths_;  ///< by message, for those that name no table
};

}  // namespace bida::store
