#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "chat/access.hpp"
#include "model/time.hpp"
#include "store/store.hpp"

namespace bida::engine {

/// The writes that no request waits for: deletions, `delivered` receipts, retention and purging. Each rides in a
/// bounded step at the front of a batch.
class Upkeep {
 public:
  Upkeep(const chat::Policy& policy, std::chrono::milliseconds retention) : policy_(policy), retention_(retention) {}

  void note_ack(const std::string& user, std::uint64_t pos, model::Now now);
  /// A deletion may be under way.
  void note_deletion() { deleting_ = true; }
  /// Makes the acknowledgements that are being gathered due now.
  void hurry_acks() { acks_due_ = acks_.empty() ? model::never : model::Instant(); }
  [[nodiscard]] bool has_acks() const { return !acks_.empty(); }
  /// After the store failed. The devices' next `hello` brings their acknowledgements again.
  void forget();

  /// Adds what is due to a batch that has nothing else in it yet.
  void run(chat::State& state, model::Now now);
  /// Between batches.
  void purge(store::Store& store, model::Now now);
  [[nodiscard]] model::Instant deadline() const;

 private:
  void settle_acks(chat::State& state);
  void sweep(chat::State& state, model::Now now);

  const chat::Policy& policy_;
  std::chrono::milliseconds retention_;
  bool deleting_ = true;
  std::map<std::string, std::uint64_t> acks_;
  std::string settled_to_;  ///< the user at which the last step stopped
  model::Instant acks_due_ = model::never;
  std::string swept_to_;  ///< the last user that this sweep has finished
  model::Instant sweep_due_;
  model::Instant purge_due_ = model::never;
};

}  // namespace bida::engine
