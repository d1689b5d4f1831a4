#pragma once

#include <memory>
#include <string>

#include "store/hook_store.hpp"
#include "store/postgres/snapshot.hpp"

namespace bida::store {

/// The webhooks of a cluster, over a session of its own. The claim is an advisory lock of that same session, so a node
/// that has lost it can read no further webhook.
class PostgresHookStore final : public HookStore {
 public:
  PostgresHookStore(std::string url, std::string node_id, std::string cluster_id);

  bool claim() override;
  std::vector<model::Hook> first(model::HookQueue queue, std::uint64_t until_ms, std::size_t limit) override;
  void read(const std::function<void(model::Source&)>& reading) override;
  void commit(const model::Changes& changes) override;
  /// Stops counting at a million.
  std::uint64_t backlog() override;

 private:
  std::unique_ptr<postgres::Connection> open_session();
  /// Runs `work` on the session, which is opened if need be, and ended by any Failure but a Damaged.
  void in_session(const std::function<void(postgres::Connection&)>& work);
  /// Returns once no failover can lose what was seen.
  void await_standby(postgres::Horizon seen);

  std::string url_;
  std::string node_id_;
  std::string cluster_id_;
  std::unique_ptr<postgres::Connection> session_;
  std::uint64_t replicated_below_ = 0;
};

}  // namespace bida::store
