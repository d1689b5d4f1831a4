#include "server/disk_reserve.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "files/file.hpp"
#include "protocol/limits.hpp"
#include "server/log.hpp"
#include "server/rest.hpp"

namespace bida::server {
namespace {

using protocol::gib;
using protocol::mib;

constexpr std::uint64_t usual_reserve_bytes = 512 * mib;
/// A small disk reserves only this fraction of itself.
constexpr std::uint64_t disk_per_reserve = 4;
constexpr std::uint64_t reserve_per_ballast = 4;
/// The warning comes while this fraction of the disk is still free for content, or this much on a large disk.
constexpr std::uint64_t disk_per_warning = 10;
constexpr std::uint64_t longest_warning_bytes = 10 * gib;
/// A mark that has been passed is cleared only with this fraction of the reserve to spare, so that it does not flap.
constexpr std::uint64_t reserve_per_margin = 16;
constexpr std::chrono::milliseconds disk_poll_period(100);
constexpr std::uint64_t room_for_messages_bytes = 16 * mib;
constexpr std::uint64_t stat_block_bytes = 512;

}  // namespace

std::uint64_t default_reserve_bytes(std::uint64_t disk_bytes) {
  return std::min(usual_reserve_bytes, disk_bytes / disk_per_reserve);
}

DiskReserve::DiskReserve(std::filesystem::path folder, std::optional<std::uint64_t> bytes)
    : folder_(std::move(folder)), ballast_(folder_ / "reserve"), chosen_bytes_(bytes) {
  measure();
}

void DiskReserve::watch() {
  if (measure() && reserve_bytes_ >= disk_bytes_ && disk_bytes_ > 0) {
    throw std::runtime_error(fmt::format("--disk-reserve must be less than the disk of {}, which has {} MiB",
                                         folder_.string(), disk_bytes_ / mib));
  }
  poll_disk();
  watcher_ = std::jthread([this](const std::stop_token& stop) {
    while (rest_until(std::chrono::steady_clock::now() + disk_poll_period, stop)) poll_disk();
  });
}

bool DiskReserve::measure() {
  std::error_code error;
  const std::filesystem::space_info space = std::filesystem::space(folder_, error);
  if (error) return false;
  disk_bytes_ = space.capacity;
  reserve_bytes_ = chosen_bytes_.value_or(default_reserve_bytes(space.capacity));
  const std::uint64_t held = ballast_held_bytes();
  free_bytes_ = space.available + held;
  written_since_poll_ = 0;
  const bool nearly_full = space.available < held;
  const bool reserve_was_lowered = held > reserve_bytes_ / 2;
  if (nearly_full || reserve_was_lowered) std::filesystem::remove(ballast_, error);
  return true;
}

bool DiskReserve::has_room_for_file(std::uint64_t bytes) const {
  const bool is_unknown = disk_bytes_ == 0;
  return is_unknown ||
         (!reached_ && free_bytes_ >= reserve_bytes_ + room_for_messages_bytes + written_since_poll_ + bytes);
}

void DiskReserve::poll_disk() {
  if (!measure()) return;
  const auto below = [this](std::uint64_t mark, bool was_below) {
    return free_bytes_ < mark + (was_below ? reserve_bytes_ / reserve_per_margin : 0);
  };
  const std::uint64_t warning_mark = reserve_bytes_ + std::min(disk_bytes_ / disk_per_warning, longest_warning_bytes);
  const bool was_low = low_.exchange(below(warning_mark, low_));
  const bool was_reached = reached_.exchange(below(reserve_bytes_, reached_));
  if (reached_ && !was_reached) {
    log_error(fmt::format("the disk has {} MiB free, less than its reserve of {} MiB; new content waits for room",
                          free_bytes_ / mib, reserve_bytes_ / mib));
  } else if (was_reached && !reached_) {
    log_info("the disk has room for new content again");
  } else if (low_ && !was_low) {
    log_warning(fmt::format("the disk has {} MiB free; at {} MiB new content will have to wait", free_bytes_ / mib,
                            reserve_bytes_ / mib));
  }
  if (!reached_) take_ballast();
}

// The file has blocks but no length, so a copy of the folder does not grow by it. Where a file system cannot set blocks
// aside, the file stays empty, and the reserve holds against this server's own writes alone.
void DiskReserve::take_ballast() const {
  const auto bytes = static_cast<off_t>(reserve_bytes_ / reserve_per_ballast);
  try {
    if (bytes == 0 || std::filesystem::exists(ballast_)) return;
    const files::File file = files::File::open_or_create(ballast_);
    if (fallocate(file.descriptor(), FALLOC_FL_KEEP_SIZE, 0, bytes) != 0) {
      throw std::system_error(errno, std::generic_category());
    }
  } catch (const std::runtime_error& error) {
    log_debug(std::string("no part of the disk's reserve is set aside: ") + error.what());
  }
}

std::uint64_t DiskReserve::ballast_held_bytes() const {
  struct stat status {};
  return stat(ballast_.c_str(), &status) == 0 ? static_cast<std::uint64_t>(status.st_blocks) * stat_block_bytes : 0;
}

void DiskReserve::show(Metrics& metrics) const {
  metrics.gauge("bida_disk_free_bytes", "Free space on the data folder's disk.", reading_of(free_bytes_));
  metrics.gauge("bida_disk_reserve_bytes", "The free space below which new content waits.", reading_of(reserve_bytes_));
  metrics.gauge("bida_disk_low", "1 while the disk is close to its reserve, or past it.", reading_of(low_));
  metrics.gauge("bida_disk_reserve_reached", "1 while new content waits for room on the disk.", reading_of(reached_));
}

}  // namespace bida::server
