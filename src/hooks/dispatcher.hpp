#pragma once

#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "hooks/report.hpp"
#include "hooks/schedule.hpp"
#include "hooks/settings.hpp"
#include "hooks/webhook.hpp"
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
/// After a store::Failure, abandon what is under way and start again with a new one. Damage to the data that one
/// webhook tells of is not such a failure: that webhook is set aside, and the others go on.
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
  void load(model::HookQueue queue, std::size_t limit, model::Now now);
  std::vector<Post> start(model::Now now);
  /// Adds the posts of `hooks`, which have been started, to `posts`.
  void make_posts(std::span<const model::Hook> hooks, std::vector<Post>& posts, model::Now now);
  void set_aside(model::Hook hook, const std::string& cause, model::Now now);
  void finish(const model::Hook& hook);
  void drop(const model::Hook& hook);
  [[nodiscard]] model::Instant load_due() const;
  [[nodiscard]] std::uint64_t expired_before_ms(model::Now now) const {
    return ms_before(now, settings_.webhook_retention);
  }
  static std::uint64_t ms_before(model::Now now, std::chrono::milliseconds time);

  // In dispatcher_reminders.cpp.
  void remind(model::Now now);
  void remind_from(model::HookQueue queue, std::uint64_t until_ms, model::Now now);
  [[nodiscard]] bool has_room_for(const model::Hook& reminder, model::Now now) const;
  Reminded read_unread(std::span<const model::Hook> reminders, model::Now now);
  void add_notifications(const model::Hook& reminder, const std::vector<std::string>& users, model::Now now);
  void postpone(model::Hook reminder);

  store::HookStore& store_;
  const Settings& settings_;
  WebhookFigures& figures_;
  Log log_;
  Complaint log_failure_;
  Complaint log_setting_aside_;
  Complaint log_damage_;
  Schedule schedule_;
  model::Changes changes_;
  std::unordered_set<std::uint64_t> finished_;  ///< the numbers in changes_.finished_hooks
  /// By sender_key(), the notifications that were made since the schedule was last loaded.
  std::unordered_map<std::string, std::size_t> unloaded_;
  std::uint64_t drops_to_log_ = 0;
  bool claimed_ = false;
  bool more_to_start_ = false;
  model::Instant claim_due_;
  model::Instant stock_due_;
  model::Instant commit_due_;
  model::Instant loaded_at_;
};

}  // namespace bida::hooks
