#include "server/search_service.hpp"

#include <pthread.h>

#include "hooks/report.hpp"
#include "jobs/retention.hpp"
#include "jobs/runner.hpp"
#include "server/clock.hpp"
#include "server/leisure.hpp"
#include "server/log.hpp"
#include "server/own_store.hpp"
#include "server/rest.hpp"

namespace bida::server {
namespace {

constexpr std::chrono::seconds indexer_pause(1);
/// No priority holds back PostgreSQL's share of the work. So while chat is backed up, each step is also followed by a
/// rest.
constexpr int rest_per_time_indexed = 19;
constexpr model::Duration longest_indexer_rest = std::chrono::seconds(2);

}  // namespace

SearchService::SearchService(const engine::Options& options, Backend& backend, const EngineThread& engine,
                             const DiskReserve* reserve)
    : options_(options),
      backend_(backend),
      engine_(engine),
      reserve_(reserve),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void SearchService::show(Metrics& metrics) const {
  const auto lag = [this] {
    const std::uint64_t at = figures_.oldest_chore_at;
    const std::chrono::milliseconds age(at == 0 ? 0 : std::max(read_clock().unix_ms, at) - at);
    return std::chrono::duration<double>(age).count();
  };
  metrics.gauge("bida_search_lag_seconds", "The age of the oldest commit that the search index is working on.", lag);
  metrics.gauge("bida_search_building", "1 while the search index is being built from all stored messages.",
                reading_of(figures_.is_building));
  metrics.counter("bida_search_indexed_total", "Messages that were added to the search index.",
                  reading_of(figures_.messages));
}

void SearchService::run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "bida-search");
  hooks::Complaint log_failure(log_warning, hooks::complaint_period);
  while (!stop.stop_requested()) {
    try {
      index(stop);
    } catch (const std::runtime_error& failure) {
      const model::Instant now = std::chrono::steady_clock::now();
      if (!stop.stop_requested()) log_failure(std::string("indexing for search waits: ") + failure.what(), now);
      // It may have failed before it could see a chore.
      if (figures_.oldest_chore_at == 0) figures_.oldest_chore_at = read_clock().unix_ms;
      rest_until(now + indexer_pause, stop);
    }
  }
}

void SearchService::index(const std::stop_token& stop) {
  OwnStore workspace(backend_.search_store());
  workspace.store().recover();
  const bool is_on = options_.policy.limits.search_bytes > 0;
  // Reads of the store keep their priority, since checkpoints wait for snapshots. They go only as fast as the rest
  // does.
  Leisure leisure;
  search::Indexer indexer(
      backend_.search_index(),
      {.read_store = [this](const store::Store::Reading& reading) { backend_.read_for_search(reading); },
       .at_leisure = [&](const std::function<void()>& work) { leisure.run(work); },
       .log = log_info,
       .has_room = [this] { return reserve_ == nullptr || reserve_->has_room_for_index(); },
       .purge_period = jobs::sweep_period(options_.inbox_retention),
       .is_on = is_on},
      figures_);
  jobs::Runner runner(workspace, {&indexer});
  while (!stop.stop_requested()) {
    const model::Now start = read_clock();
    runner.run(start);
    const model::Instant end = std::chrono::steady_clock::now();
    const model::Duration rest = std::min(rest_per_time_indexed * (end - start.steady), longest_indexer_rest);
    rest_until(std::max(runner.deadline(), engine_.is_backed_up(end) ? end + rest : end), stop);
  }
}

}  // namespace bida::server
