#pragma once

#include <thread>

#include "search/indexer.hpp"
#include "server/backend.hpp"
#include "server/disk_reserve.hpp"

namespace bida::server {

/// Keeps the search index up to date on a thread of its own, for as long as it exists. That must be while the engine's
/// thread runs.
class SearchService {
 public:
  /// `reserve` is null in a cluster.
  SearchService(const engine::Options& options, Backend& backend, const EngineThread& engine,
                const DiskReserve* reserve);

  void show(Metrics& metrics) const;

 private:
  void run(const std::stop_token& stop);
  void index(const std::stop_token& stop);

  const engine::Options& options_;
  Backend& backend_;
  const EngineThread& engine_;
  const DiskReserve* reserve_;
  search::IndexerFigures figures_;
  std::jthread thread_;
};

}  // namespace bida::server
