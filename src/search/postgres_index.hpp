#pragma once

#include "search/index.hpp"
#include "store/postgres/postgres_store.hpp"

namespace bida::search {

/// A cluster's index: three tables in its database, with the keys in a GIN index. A search reads them in the snapshot
/// in which it reads the chats.
class PostgresIndex final : public Index {
 public:
  /// The indexer writes on the session of `job_store`, which also holds its claim. So one that has lost the claim
  /// writes nothing more.
  explicit PostgresIndex(store::PostgresStore& job_store) : job_store_(job_store) {}

  std::optional<Progress> progress(const chat::SearchMark& store_mark) override;
  void clear(const Progress& progress) override;
  void remove() override;
  void read(const Reading& reading) override;
  void write(const Update& update) override;
  void save(const Progress& progress) override;

 private:
  void read_beside(store::Source& snapshot, const Reading& reading) override;
  void disown() override;

  /// Runs what `send` queues as one transaction.
  void transact(const std::function<void(store::postgres::Connection&)>& send);

  store::PostgresStore& job_store_;
};

}  // namespace bida::search
