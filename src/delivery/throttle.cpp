#include "delivery/throttle.hpp"

namespace bida::delivery {

using namespace model;
using namespace protocol;

namespace {

constexpr std::chrono::seconds disk_recheck_period(1);

bool adds_content(const Write& write) {
  if (const auto* react = std::get_if<React>(&write)) return react->on;
  return std::holds_alternative<Send>(write) || std::holds_alternative<Edit>(write) ||
         std::holds_alternative<GroupCreate>(write) || std::holds_alternative<GroupAdd>(write) ||
         std::holds_alternative<GroupUpdate>(write) || std::holds_alternative<ProfileSet>(write) ||
         std::holds_alternative<Import>(write) || std::holds_alternative<Report>(write);
}

}  // namespace

std::uint64_t content_bytes_of(const Request& request) {
  const auto* write = std::get_if<Write>(&request.action);
  return write != nullptr && adds_content(*write) ? request.canonical.size() : 0;
}

Throttle::Throttle(const Host& host, const Caller& caller, Instant now)
    : requests_(host.rate_limiter->allowance_of(caller, now)),
      storage_(host.rate_limiter->storage_allowance_of(caller, now)),
      host_(&host),
      user_(caller.user) {}

std::optional<Instant> Throttle::admit_request(Instant now) {
  return requests_ ? requests_->take(1, now) : std::nullopt;
}

void Throttle::refund_request() {
  if (requests_) requests_->refund(1);
}

std::optional<Instant> Throttle::admit_at_reserve(std::uint64_t content_bytes, Instant now) {
  if (host_ == nullptr || host_->disk_at_reserve == nullptr || !*host_->disk_at_reserve) return std::nullopt;
  if (content_bytes > 0) return now + disk_recheck_period;
  if (!requests_) return std::nullopt;
  return host_->rate_limiter->reserve_allowance_of(user_, now)->take(1, now);
}

// A write without content still stores its id and an event. It may overdraw the daily amount, so that a user who has
// spent that can still read, recall and block. The overdraft has a bound, or a loop of such writes would have none.
std::optional<Throttle::ContentWait> Throttle::admit_content(const Request& request, Instant now) {
  if (!std::holds_alternative<Write>(request.action)) return std::nullopt;
  const std::uint64_t bytes = content_bytes_of(request);
  if (const auto until = admit_at_reserve(bytes, now)) return ContentWait{ContentWait::Cause::disk, *until};
  if (!storage_) return std::nullopt;
  const std::optional<Instant> until = bytes > 0 ? storage_->take(bytes, now) : storage_->overdrawn_until(now);
  if (!until) return std::nullopt;
  return ContentWait{ContentWait::Cause::daily_amount, *until};
}

void Throttle::refund_content(std::uint64_t bytes) {
  if (storage_) storage_->refund(bytes);
}

void Throttle::settle(const Answer& answer, std::uint64_t admitted_bytes, Instant now) {
  if (requests_ && answer.extra_cost > 0) requests_->charge(answer.extra_cost, now);
  if (!storage_) return;
  if (answer.stored_bytes > admitted_bytes) {
    storage_->charge(answer.stored_bytes - admitted_bytes, now);
  } else {
    storage_->refund(admitted_bytes - answer.stored_bytes);
  }
}

}  // namespace bida::delivery
