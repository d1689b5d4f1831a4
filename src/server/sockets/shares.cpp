#include "server/sockets/shares.hpp"

#include <algorithm>

namespace bida::server {

using namespace protocol;

namespace {

/// Buffers are counted in whole steps, so a connection that holds less than one is never ended for its memory, and
/// seldom takes the lock.
constexpr std::size_t buffer_step_bytes = 16 * kib;
constexpr std::size_t buffer_bytes_per_user = 64 * mib;
constexpr std::size_t buffer_bytes_per_node = 192 * mib;
/// One person's devices and tabs. A node that is out of sockets leaves each user this many.
constexpr std::size_t ordinary_connections = 8;

}  // namespace

Shares::Share::~Share() {
  if (!user_ && counted_bytes_ == 0) return;
  const std::lock_guard lock(shares_.mutex_);
  count_bytes(0);
  leave_limited();
  if (user_ && --account().shares == 0) shares_.users_.erase(*user_);
}

void Shares::Share::sign_in(const model::Caller& caller) {
  if (user_) return;
  const std::lock_guard lock(shares_.mutex_);
  count_bytes(0);
  user_ = shares_.users_.try_emplace({caller.user, caller.admin}, Account{.admin = caller.admin}).first;
  Account& own = account();
  ++own.shares;
  if (caller.admin) return;
  const std::uint64_t limit = shares_.connections_per_user_;
  if (limit != 0 && own.limited.size() >= limit) {
    end_longest_silent(own, "this user has over " + std::to_string(limit) + " connections");
  }
  place_ = own.limited.insert(own.limited.end(), this);
}

void Shares::Share::resize(std::size_t bytes) {
  const std::size_t counted = bytes - bytes % buffer_step_bytes;
  if (counted == counted_bytes_) return;
  const std::lock_guard lock(shares_.mutex_);
  count_bytes(counted);
  shares_.reclaim_buffers(account());
}

void Shares::Share::count_bytes(std::size_t bytes) {
  const std::size_t before = counted_bytes_.exchange(bytes);
  account().buffer_bytes += bytes - before;
  shares_.buffer_bytes_ += bytes - before;
  if (bytes == 0) {
    shares_.with_buffers_.erase(this);
  } else {
    shares_.with_buffers_.insert(this);
  }
}

void Shares::Share::leave_limited() {
  if (place_) account().limited.erase(*place_);
  place_.reset();
}

void Shares::free_a_socket() {
  const std::lock_guard lock(mutex_);
  const auto heaviest =
      std::ranges::max_element(users_, {}, [](const auto& entry) { return entry.second.limited.size(); });
  if (heaviest == users_.end() || heaviest->second.limited.size() <= ordinary_connections) return;
  end_longest_silent(heaviest->second, "the server is out of sockets, of which this user has the most");
}

void Shares::end_longest_silent(Account& account, const std::string& reason) {
  Share* silent =
      *std::ranges::min_element(account.limited, {}, [](Share* share) { return share->last_heard_.load(); });
  silent->leave_limited();
  silent->evict_({ByeCode::too_many_connections, reason + ", and this one has been silent longest"});
}

void Shares::reclaim_buffers(const Account& grown) {
  for (;;) {
    const bool over_own_bound = !grown.admin && grown.buffer_bytes > buffer_bytes_per_user;
    if (!over_own_bound && buffer_bytes_ <= buffer_bytes_per_node) return;
    const auto turn_to_pay = [&](Share* share) {
      const Account& account = share->account();
      const model::Duration silence = -share->last_heard_.load().time_since_epoch();
      return std::tuple(over_own_bound && &account == &grown, account.buffer_bytes, silence);
    };
    Share* payer = *std::ranges::max_element(with_buffers_, {}, turn_to_pay);
    payer->count_bytes(0);
    payer->evict_({ByeCode::unavailable, "this user's connections hold too much of the server's buffers"});
  }
}

}  // namespace bida::server
