#pragma once

#include <memory>
#include <optional>
#include <string>

#include "delivery/host.hpp"

namespace bida::delivery {

/// What a request is expected to add to the store. 0 for one that adds no content: a query, or a write that only
/// erases, marks or forbids something.
std::uint64_t content_bytes_of(const protocol::Request& request);

/// Decides when one caller's requests may go to the engine: by the user's rate limit, by the user's daily amount of
/// stored content, and by the disk's reserve. WebSocket and HTTP both use it.
class Throttle {
 public:
  struct ContentWait {
    enum class Cause : std::uint8_t { daily_amount, disk };

    Cause cause;
    model::Instant until;
  };

  /// It lets everything through.
  Throttle() = default;
  Throttle(const Host& host, const model::Caller& caller, model::Instant now);

  /// Takes one request's worth; or takes nothing, and gives the time at which to try again.
  std::optional<model::Instant> admit_request(model::Instant now);
  void refund_request();
  /// As admit_request(), for the content_bytes_of() `request`. What is taken must later be settled or refunded.
  std::optional<ContentWait> admit_content(const protocol::Request& request, model::Instant now);
  /// Gives back what admit_content() took for a request that will not be applied.
  void refund_content(std::uint64_t bytes);
  /// Charges what a request has really cost, in place of the `admitted_bytes` that were taken for it.
  void settle(const model::Answer& answer, std::uint64_t admitted_bytes, model::Instant now);

 private:
  std::optional<model::Instant> admit_at_reserve(std::uint64_t content_bytes, model::Instant now);

  std::shared_ptr<Allowance> requests_;
  std::shared_ptr<Allowance> storage_;
  const Host* host_ = nullptr;
  std::string user_;
};

}  // namespace bida::delivery
