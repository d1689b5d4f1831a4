#include "protocol/limits.hpp"

#include <array>
#include <string_view>

#include "protocol/json.hpp"

namespace bida::protocol {
namespace {

struct NamedLimit {
  std::string_view name;
  std::uint64_t Limits::*field;
};

constexpr auto named_limits = std::to_array<NamedLimit>({
    {"contentBytes", &Limits::content_bytes},
    {"dataDepth", &Limits::data_depth},
    {"nameBytes", &Limits::name_bytes},
    {"emojiBytes", &Limits::emoji_bytes},
    {"idBytes", &Limits::id_bytes},
    {"frameBytes", &Limits::frame_bytes},
    {"pageItems", &Limits::page_items},
    {"pageBytes", &Limits::page_bytes},
    {"requestsPerSecond", &Limits::requests_per_second},
    {"requestBurst", &Limits::request_burst},
    {"storedBytesPerDay", &Limits::stored_bytes_per_day},
    {"storedBytesBurst", &Limits::stored_bytes_burst},
    {"connections", &Limits::connections},
    {"groupMembers", &Limits::group_members},
    {"receiptMembers", &Limits::receipt_members},
    {"windowEvents", &Limits::window_events},
    {"windowBytes", &Limits::window_bytes},
    {"unansweredRequests", &Limits::unanswered_requests},
    {"unansweredBytes", &Limits::unanswered_bytes},
    {"ackTimeoutMs", &Limits::ack_timeout_ms},
    {"pingIntervalMs", &Limits::ping_interval_ms},
    {"idleTimeoutMs", &Limits::idle_timeout_ms},
    {"watchedUsers", &Limits::watched_users},
    {"blockedUsers", &Limits::blocked_users},
    {"edits", &Limits::edits},
    {"reactions", &Limits::reactions},
});

}  // namespace

std::string Limits::to_json() const {
  ObjectWriter out;
  for (const auto& [name, field] : named_limits) out.integer(name, this->*field);
  return out.take();
}

Limits Limits::from_json(const Json& limits) {
  Limits read;
  for (const auto& [name, field] : named_limits) read.*field = limits[name].integer().value_or(read.*field);
  return read;
}

}  // namespace bida::protocol
