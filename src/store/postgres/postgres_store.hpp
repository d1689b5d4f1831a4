#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "store/postgres/open_transactions.hpp"
#include "store/postgres/reader_pool.hpp"
#include "store/postgres/schema.hpp"
#include "store/postgres/snapshot.hpp"
#include "store/store.hpp"

namespace bida::store {

/// The store of a cluster: any number of nodes, each with one of these, share a PostgreSQL database. A node keeps
/// nothing between transactions but a range of numbers and its latest commit. docs/cluster.md describes the tables.
class PostgresStore final : public Store {
 public:
  struct Options {
    std::string url;
    Schema schema;
    /// Unlike any other node's, past or present.
    std::string node_id;
    /// Of each secret that it accepts. Nodes that run at the same time must have one in common.
    std::vector<std::uint32_t> secret_fingerprints = {0};
    /// Connections for reading. Two more write.
    std::size_t readers = 4;
    UpgradeLog log_upgrade;
    /// If it is not empty, the store refuses any other cluster's database.
    std::string cluster_id;
    /// Names the job, if this is a node's second store, for a job with a thread of its own. Such a store has a single
    /// connection, which it makes only in recover().
    std::string job;
  };

  /// Connects, and makes or updates the schema. Throws Failure if it cannot.
  explicit PostgresStore(Options options);

  /// Made with the schema, and the same for all of its nodes.
  [[nodiscard]] const std::string& cluster_id() const { return options_.cluster_id; }
  /// Of a job's store, for statements of that job's own between its other calls.
  postgres::Connection& job_session() { return free_writer(); }

  Mark stage(const Decide& decide) override;
  [[nodiscard]] bool has_room() const override;
  Mark sync() override { return open_.commit(); }
  void read(const Readings& readings) override;
  bool read_from_memory(const Reading& reading) override;
  std::uint64_t queue_length(const Table& queue, std::string_view owner) override;
  bool claim(const Table& queue) override;
  std::optional<std::string> pass_damage(const Table& table, std::string_view after) override;
  void check() override;
  void recover() override;

 private:
  void open_job_session();
  void adopt(const postgres::Identity& identity);
  void join_cluster();
  /// One without an open transaction. It commits those if there is none.
  postgres::Connection& free_writer();
  /// Calls `attempt` until it ends without a Conflict, for a bounded time.
  static void despite_conflicts(postgres::Connection& writer, const std::function<void()>& attempt);
  /// To the same server as `writer_`.
  std::unique_ptr<postgres::Connection> connect_another();
  /// Replaces the readers that have failed.
  void connect_readers();
  void read_on(postgres::Connection& reader, const Readings& readings);
  /// Returns once no failover can lose what was seen.
  void await_standby(postgres::Connection& connection, postgres::Horizon seen);
  void commit_heartbeat(postgres::Connection& connection);

  Options options_;
  postgres::Common common_;
  std::unique_ptr<postgres::Connection> writer_;
  /// Takes the next batch while the writer's commits. Where the two share rows, the locks keep them in order.
  std::unique_ptr<postgres::Connection> second_writer_;
  postgres::OpenTransactions open_;
  std::string server_started_;  ///< tells the writer's server from any other, and from itself after a restart
  postgres::ReaderPool readers_;
  std::optional<postgres::View> latest_commit_;
  Changes unremembered_;  ///< of the latest commit, until it is first read from memory
  /// Transactions with ids below this have ended, and the synchronous standby has them.
  std::atomic<std::uint64_t> replicated_below_ = 0;
};

}  // namespace bida::store
