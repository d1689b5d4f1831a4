#pragma once

#include <unordered_set>
#include <vector>

#include "hooks/report.hpp"
#include "hooks/schedule.hpp"
#include "hooks/settings.hpp"
#include "store/hook_store.hpp"

namespace bida::hooks {

struct WebhookFigures {
  Figure backlog = 0;
  Figure delivered = 0;
  Figure failures = 0;  ///< attempts
  Figure dropped = 0;
};

/// Takes webhooks from the store to the network, and removes them once they have arrived. It has no thread, socket or
/// clock, and waits on nothing but the store. One thread drives it:
///
///     send what advance() gives; wait until deadline() or for an outcome; handle() the outcomes
///
/// After a store::Failure, abandon what is under way and start again with a new one.
class Dispatcher {
 public:
  Dispatcher(store::HookStore& store, const Settings& settings, WebhookFigures& figures, const Log& log);

  std::vector<Post> advance(model::Now now);
  void handle(const Outcome& outcome, model::Now now);
  [[nodiscard]] model::Instant deadline() const;
  /// Commits what has been finished. A crash before that sends it again.
  void commit();

 private:
  void take_stock(model::Now now);
  void remind(model::Now now);
  void load(model::HookQueue queue, std::size_t limit, model::Now now);
  std::vector<Post> start(model::Now now);
  void finish(const model::Hook& hook);
  void drop(const model::Hook& hook);
  [[nodiscard]] model::Instant load_due() const;
  [[nodiscard]] std::uint64_t expired_before_ms(model::Now now) const;

  store::HookStore& store_;
  const Settings& settings_;
  WebhookFigures& figures_;
  Log log_;
  Complaint log_failure_;
  Complaint log_setting_aside_;
  Schedule schedule_;
  model::Changes changes_;
  std::unordered_set<std::uint64_t> finished_;  ///< the numbers in changes_.finished_hooks
  std::uint64_t drops_to_log_ = 0;
  bool claimed_ = false;
  bool more_to_start_ = false;
  model::Instant claim_due_;
  model::Instant stock_due_;
  model::Instant commit_due_;
  model::Instant loaded_at_;
};

}  // namespace bida::hooks
