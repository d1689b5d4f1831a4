#pragma once

#include <string>

#include "store/postgres/statements.hpp"

namespace bida::store::postgres {

/// Fills an empty database with another store's records. It is all one transaction, so one that is cut short leaves
/// nothing behind, and no node can start meanwhile.
class Importer {
 public:
  /// Throws Failure if the database has data, or running nodes.
  Importer(const std::string& url, const Schema& schema);

  void add(const Changes& changes);
  /// `last_number` is at or above that of every body and chat.
  void commit(std::string_view hash_key, std::uint64_t last_number);

 private:
  Tables tables_;
  Connection database_;
};

}  // namespace bida::store::postgres
