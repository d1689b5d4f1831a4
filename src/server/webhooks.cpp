#include "server/webhooks.hpp"

#include <pthread.h>

#include "server/clock.hpp"
#include "server/log.hpp"
#include "store/store.hpp"

namespace bida::server {
namespace {

constexpr std::chrono::seconds pause_after_store_failure(1);
/// At a stop, what is under way gets this long, so that the next start need not send it again.
constexpr std::chrono::seconds time_for_last_webhooks(1);

}  // namespace

Webhooks::Webhooks(const hooks::Settings& settings, store::Store& store)
    : settings_(settings),
      workspace_(store),
      client_(settings, settings.webhook_url, settings.webhook_timeout, hooks::max_webhooks_under_way),
      thread_([this](const std::stop_token& stop) { run(stop); }) {
  pthread_setname_np(thread_.native_handle(), "bida-webhooks");
}

void Webhooks::show(Metrics& metrics) const {
  metrics.gauge("bida_webhook_backlog", "Webhooks that wait; in a cluster, those of all nodes.",
                reading_of(figures_.backlog));
  metrics.counter("bida_webhooks_delivered_total", "Webhooks that the receiver took.", reading_of(figures_.delivered));
  metrics.counter("bida_webhook_failures_total", "Attempts at a webhook that failed.", reading_of(figures_.failures));
  metrics.counter("bida_webhooks_dropped_total", "Webhooks given up after --webhook-retention.",
                  reading_of(figures_.dropped));
}

void Webhooks::run(const std::stop_token& stop) {
  const std::stop_callback wake(stop, [this] { client_.wake(); });
  hooks::Complaint log_failure(log_error, hooks::complaint_period);
  while (!stop.stop_requested()) {
    try {
      dispatch(stop);
    } catch (const store::Failure& failure) {
      const model::Instant now = std::chrono::steady_clock::now();
      log_failure(std::string("webhooks wait until the store works again: ") + failure.what(), now);
      client_.abandon();
      if (!stop.stop_requested()) client_.wait(now + pause_after_store_failure);
    }
  }
}

void Webhooks::dispatch(const std::stop_token& stop) {
  workspace_.store().recover();
  hooks::Dispatcher dispatcher(settings_, figures_, log_warning);
  jobs::Runner runner(workspace_, {&dispatcher});
  const auto take_outcomes = [&](model::Instant deadline) {
    for (const hooks::Outcome& outcome : client_.wait(deadline)) dispatcher.handle(outcome, read_clock());
  };
  while (!stop.stop_requested()) {
    runner.run(read_clock());
    for (hooks::Post& post : dispatcher.take_posts()) client_.start(std::move(post), read_clock().unix_ms);
    take_outcomes(runner.deadline());
  }
  const model::Instant give_up_at = std::chrono::steady_clock::now() + time_for_last_webhooks;
  while (!client_.idle() && std::chrono::steady_clock::now() < give_up_at) take_outcomes(give_up_at);
  dispatcher.commit(workspace_, read_clock());
}

}  // namespace bida::server
