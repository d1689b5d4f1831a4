// How profiles enter and leave the store. One that is replaced or dropped is erased from the disk, as on the server.
#include "client/core/view.hpp"

namespace bida::client {
namespace {

Profile profile_of(std::string user, const Json& details) {
  return {.user = std::move(user),
          .name = text_of(details["name"]),
          .avatar = text_of(details["avatar"]),
          .data = data_of(details["data"])};
}

}  // namespace

// Every connection asks for the profiles again, so one that has not changed must cost no write.
void save_profile(Ledger& ledger, const Json& profile) {
  const Profile fresh = profile_of(text_of(profile["user"]), profile);
  const std::optional<Profile> held = ledger.read().profile(fresh.user);
  if (held == fresh) return;
  if (held) ledger.purge_after_commit();
  ledger.write().put_profile(fresh);
  ledger.notices().profile_changed(fresh.user);
}

void drop_profile(Ledger& ledger, const std::string& user) {
  if (!ledger.read().profile(user)) return;
  ledger.write().erase_profile(user);
  ledger.purge_after_commit();
  ledger.notices().profile_changed(user);
}

std::optional<Profile> read_profile(const Ledger& ledger, const std::string& user) {
  if (user == ledger.meta().user && ledger.totals().pending > 0) {
    if (const auto queued = ledger.read().pending_profile()) return profile_of(user, parse_stored(queued->frame));
  }
  return ledger.read().profile(user);
}

}  // namespace bida::client
