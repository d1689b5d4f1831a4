#pragma once

#include <thread>

#include "hooks/dispatcher.hpp"
#include "hooks/http_client.hpp"
#include "jobs/runner.hpp"
#include "server/metrics/metrics.hpp"

namespace bida::server {

/// Sends webhooks on a thread of its own, for as long as it exists. That must be while the engine's thread runs.
/// `store` is for this thread alone.
class Webhooks : private jobs::Workspace {
 public:
  Webhooks(const hooks::Settings& settings, store::Store& store);

  void show(Metrics& metrics) const;

 private:
  store::Store& store() override { return store_; }
  /// No connection is concerned by what this job commits.
  void commit(model::Now now, const Decide& decide) override;
  /// The dispatcher passes all the damage that it can by itself. The rest is logged as a failure, and it starts afresh.
  void note_damage(const store::Damaged& damage) override { throw damage; }

  void run(const std::stop_token& stop);
  void dispatch(const std::stop_token& stop);

  const hooks::Settings& settings_;
  store::Store& store_;
  hooks::WebhookFigures figures_;
  hooks::HttpClient client_;
  std::jthread thread_;
};

}  // namespace bida::server
