#include "cli/backup_shared.hpp"

#include <fmt/format.h>

#include <csignal>

#include "cli/stop.hpp"
#include "cli/text.hpp"

namespace bida::cli {
namespace {

[[noreturn]] void fail_with_remedy(const std::string& failure, std::error_code cause) {
  const bool denied = cause == std::errc::permission_denied;
  throw std::runtime_error(denied ? failure + "; run this as root, or as that folder's owner" : failure);
}

}  // namespace

void run_file_work(const std::function<void(const std::stop_token&)>& work) {
  // A file that may grow no further is a failed write like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  const Stop stop;
  try {
    work(stop.token());
  } catch (const std::filesystem::filesystem_error& error) {
    fail_with_remedy(fmt::format("cannot use {}: {}", error.path1().string(), error.code().message()), error.code());
  } catch (const std::system_error& error) {
    fail_with_remedy(error.what(), error.code());
  }
}

void FilePlaceFlags::describe(Flags& flags, std::string help_for_leaving_out) {
  s3_.describe(flags);
  flags.toggle("without-files", left_out_, std::move(help_for_leaving_out));
}

std::string describe_backup(const backup::Manifest& manifest) {
  constexpr double bytes_per_mb = 1e6;
  const auto& [users, chats, messages, events] = manifest.contents;
  std::string files_line;
  if (manifest.user_files.count > 0) files_line = "  " + counted(manifest.user_files.count, "file") + "\n";
  if (manifest.user_files.damaged > 0)
    files_line += "  without " + counted(manifest.user_files.damaged, "damaged file") + "\n";
  if (manifest.user_files.left_out) files_line = "  without users' files\n";
  return fmt::format(
      "  {}, {}, {} and {}\n{}  everything confirmed before {}\n  {:.1f} MB, {} the secret that signs tokens\n",
      counted(users, "user"), counted(chats, "chat"), counted(messages, "message"), counted(events, "inbox event"),
      files_line, utc_time(manifest.began_at), static_cast<double>(manifest.bytes()) / bytes_per_mb,
      manifest.has(backup::secret_name) ? "with" : "without");
}

}  // namespace bida::cli
