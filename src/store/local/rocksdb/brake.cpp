#include "store/local/rocksdb/brake.hpp"

#include <algorithm>

#include "protocol/limits.hpp"

namespace bida::store {
namespace {

/// A checkpoint with less was asked for, by a start or a backup, and says nothing about when the next is due.
constexpr std::uint64_t least_full_checkpoint_bytes = 16 * protocol::mib;
/// A checkpoint has this share of the way to the next for itself.
constexpr double unbraked_share = 0.5;
/// The pressure rises evenly from there, and is this when the next is due.
constexpr double pressure_when_due = 3;
/// At a pressure of 1, the records of one checkpoint pause this long in all.
constexpr std::chrono::duration<double> pause_per_checkpoint(2.0);
/// The pressure is 1 with this many tables more than `unmerged_tables_to_brake`, and grows with their square.
constexpr double tables_for_full_pressure = 10;

}  // namespace

Pauses pauses_before(std::uint64_t record_bytes, const Backlog& backlog) {
  const auto whole = static_cast<double>(std::max(backlog.checkpoint_bytes, least_full_checkpoint_bytes));
  const auto pause_at = [&](double pressure, std::chrono::microseconds limit) {
    const auto pause = pause_per_checkpoint * pressure * static_cast<double>(record_bytes) / whole;
    return pause < limit ? std::chrono::duration_cast<std::chrono::microseconds>(pause) : limit;
  };
  const double filled = static_cast<double>(backlog.bytes_behind_checkpoint) / whole;
  const double excess = std::max(backlog.unmerged_tables - unmerged_tables_to_brake, 0) / tables_for_full_pressure;
  Pauses pauses;
  pauses.for_compactions = pause_at(excess * excess, longest_pause);
  pauses.for_checkpoint = pause_at(pressure_when_due * std::max(filled - unbraked_share, 0.0) / (1 - unbraked_share),
                                   longest_pause - pauses.for_compactions);
  return pauses;
}

}  // namespace bida::store
