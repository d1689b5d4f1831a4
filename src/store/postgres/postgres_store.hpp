#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "store/postgres/snapshot.hpp"
#include "store/store.hpp"

namespace bida::store {

/// The store of a cluster: any number of nodes, each with one of these, share a PostgreSQL database. A node keeps
/// nothing between transactions but a range of numbers and its latest commit. docs/cluster.md describes the tables.
class PostgresStore final : public Store {
 public:
  struct Options {
    std::string url;
    /// Unlike any other node's, past or present.
    std::string node_id;
    /// Of each secret that it accepts. Nodes that run at the same time must have one in common.
    std::vector<std::uint32_t> secret_fingerprints = {0};
    /// Connections for reading. One more writes.
    std::size_t readers = 4;
  };

  /// Connects, and makes or updates the schema. Throws Failure if it cannot.
  explicit PostgresStore(Options options);

  /// Made with the schema, and the same for all of its nodes.
  [[nodiscard]] const std::string& cluster_id() const { return cluster_id_; }

  model::Changes transact(const model::Touches& touches, const Decide& decide) override;
  void read(std::size_t count, const WantOf& want_of, const Reading& reading) override;
  std::optional<std::string> pass_damaged_users(std::string_view after) override;
  void check() override;
  /// Takes no locks: it is safe only while no other node runs.
  void commit(const model::Changes& changes) override;
  void recover() override;
  /// Autovacuum does it.
  bool purge_erased() override { return false; }

  // Each of these is a moment of its own, and does not wait for a standby. Engines use transact() and read().
  model::User user(std::string_view id) override { return now().user(id); }
  std::vector<std::pair<std::string, model::User>> users(std::string_view after, std::size_t limit) override {
    return now().users(after, limit);
  }
  std::vector<model::Event> events(std::string_view user, std::uint64_t after_pos, std::size_t limit) override {
    return now().events(user, after_pos, limit);
  }
  std::string_view body(model::BodyId id) override { return body_ = now().body(id); }
  std::optional<model::Verdict> verdict(std::string_view user, std::string_view id) override {
    return now().verdict(user, id);
  }
  std::optional<model::Chat> chat(const model::ChatKey& key) override { return now().chat(key); }
  model::GroupProfile profile(const model::ChatKey& key) override { return now().profile(key); }
  std::optional<model::Member> member(const model::ChatKey& key, std::string_view user) override {
    return now().member(key, user);
  }
  std::vector<model::Member> members(const model::ChatKey& key) override { return now().members(key); }
  std::vector<model::Message> messages(std::uint64_t chat_number, std::uint64_t first_seq,
                                       std::uint64_t last_seq) override {
    return now().messages(chat_number, first_seq, last_seq);
  }
  std::vector<model::ChatKey> recent_chats(std::string_view user, std::uint64_t before_pos,
                                           std::size_t limit) override {
    return now().recent_chats(user, before_pos, limit);
  }
  std::vector<model::ChatKey> linked_chats(std::string_view user, std::string_view prefix, std::size_t limit) override {
    return now().linked_chats(user, prefix, limit);
  }
  bool blocks(std::string_view blocker, std::string_view user) override { return now().blocks(blocker, user); }
  std::vector<std::string> blocked_users(std::string_view blocker) override { return now().blocked_users(blocker); }
  std::optional<model::Deletion> deletion() override { return now().deletion(); }
  std::uint64_t next_number() override { return now().next_number(); }
  std::string_view hash_key() override { return common_.hash_key; }

 private:
  /// Readings that share a connection and a snapshot.
  struct Share {
    std::vector<std::size_t> indexes;
    std::vector<Want> wants;
  };

  postgres::View now() { return {*writer_, common_}; }
  void join_cluster();
  /// Calls `attempt` until it ends without a Conflict, for a bounded time.
  void despite_conflicts(const std::function<void()>& attempt);
  [[nodiscard]] std::vector<Share> share_out(Share all) const;
  postgres::Horizon read_share(postgres::Connection& reader, const Share& share, const Reading& reading);
  /// Returns once no failover can lose what was seen.
  void await_standby(postgres::Horizon seen);

  Options options_;
  std::string cluster_id_;
  postgres::Common common_;
  std::unique_ptr<postgres::Connection> writer_;
  std::vector<std::unique_ptr<postgres::Connection>> readers_;
  std::optional<postgres::View> latest_commit_;
  /// Transactions with ids below this have ended, and the synchronous standby has them.
  std::uint64_t replicated_below_ = 0;
  std::string body_;
};

}  // namespace bida::store
