#include "cli/serve/flags.hpp"

namespace bida::cli {
namespace {

constexpr std::uint64_t max_file_bytes = 512 * protocol::gib;
constexpr std::uint64_t min_daily_files = protocol::mib;
/// A link's times are whole seconds.
constexpr std::chrono::seconds shortest_link_lifetime(2);

}  // namespace

void FileFlags::describe(Flags& flags, protocol::Limits& limits) {
  flags.size("file-size", limits.file_bytes, "100MiB", "The largest file that may be uploaded; 0 takes none");
  flags.size("daily-files", limits.file_bytes_per_day, "2GiB", "What each user may upload in a day; 0 is no limit");
  flags.duration("upload-expiry", upload_expiry_, "Erase an upload that has not been sent for this long");
  flags.duration("link-lifetime", link_lifetime_, "The longest that a link to a file lasts", shortest_link_lifetime);
  s3_.describe(flags);
}

void FileFlags::apply_to(server::Settings& settings) const {
  protocol::Limits& limits = settings.engine.policy.limits;
  if (limits.file_bytes > max_file_bytes) throw_usage("--file-size: expected at most 512GiB");
  if (limits.file_bytes_per_day != 0 && limits.file_bytes_per_day < min_daily_files) {
    throw_usage("--daily-files: expected 0, or at least 1MiB");
  }
  limits.upload_expiry_ms = static_cast<std::uint64_t>(upload_expiry_.count());
  limits.file_link_ms = static_cast<std::uint64_t>(link_lifetime_.count());
  settings.s3 = s3_.settings();
  if (settings.cluster && !settings.s3) limits.file_bytes = 0;
}

}  // namespace bida::cli
