#include "cli/backup_wording.hpp"

#include <fmt/format.h>

#include "cli/text.hpp"
#include "cli/utc_time.hpp"

namespace bida::cli {

std::string describe_backup(const backup::Manifest& manifest) {
  constexpr double bytes_per_mb = 1e6;
  const auto& [users, chats, messages, events] = manifest.contents;
  return fmt::format(
      "  {}, {}, {} and {}\n  everything confirmed before {}\n  {:.1f} MB, {} the secret that signs tokens\n",
      counted(users, "user"), counted(chats, "chat"), counted(messages, "message"), counted(events, "inbox event"),
      utc_time(manifest.began_at), static_cast<double>(manifest.bytes()) / bytes_per_mb,
      manifest.has(backup::secret_name) ? "with" : "without");
}

}  // namespace bida::cli
