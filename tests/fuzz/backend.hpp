#pragma once

#include <optional>
#include <vector>

#include "chat/tables.hpp"
#include "delivery/host.hpp"
#include "engine/manual_driver.hpp"
#include "store/local/journal_store.hpp"
#include "store/memory_disk.hpp"

namespace bida::fuzz {

/// The server behind its connections, on a virtual clock and a disk in memory. A token is its user's name, and `root`
/// is an admin. Limits are low, so that short inputs reach them.
class Backend {
 public:
  Backend();

  delivery::Host& host() { return host_; }
  [[nodiscard]] model::Now now() const { return now_; }
  void pass(std::chrono::milliseconds time);

  /// Whether step() has anything to do at this time.
  [[nodiscard]] bool busy() const { return !host_.calls.empty() || driver_.busy(*engine_, now_); }
  std::vector<model::Reply> step();
  /// As after a crash. Its connections are forgotten.
  void restart();
  /// Checks the stored counts against what they count. Call it when not busy.
  void audit();

 private:
  void audit_user(const chat::User& user);

  model::Now now_;
  engine::Options options_;
  delivery::RateLimiter rate_limiter_;
  delivery::Host host_;
  test::MemoryDisk disk_;
  store::JournalStore store_;
  test::ManualDriver driver_;
  std::optional<engine::Engine> engine_;
};

}  // namespace bida::fuzz
