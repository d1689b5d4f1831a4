#pragma once

#include <thread>

#include "hooks/dispatcher.hpp"
#include "hooks/http_client.hpp"
#include "jobs/runner.hpp"
#include "server/metrics/metrics.hpp"
#include "server/own_store.hpp"

namespace bida::server {

/// Sends webhooks on a thread of its own, for as long as it exists. That must be while the engine's thread runs.
/// `store` is for this thread alone.
class Webhooks {
 public:
  Webhooks(const hooks::Settings& settings, store::Store& store);

  void show(Metrics& metrics) const;

 private:
  void run(const std::stop_token& stop);
  void dispatch(const std::stop_token& stop);

  const hooks::Settings& settings_;
  OwnStore workspace_;
  hooks::WebhookFigures figures_;
  hooks::HttpClient client_;
  std::jthread thread_;
};

}  // namespace bida::server
