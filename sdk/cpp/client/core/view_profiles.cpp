// How profiles enter and leave the store. One that is replaced or dropped is erased from the disk, as on the server.
#include "client/core/request_files.hpp"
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
  const bool may_be_queued = user == ledger.meta().user && ledger.totals().pending > 0;
  const std::optional<OutboxEntry> queued = may_be_queued ? ledger.read().pending_profile() : std::nullopt;
  if (!queued) return ledger.read().profile(user);
  Profile shown = profile_of(user, parse_stored(frame_to_send(*queued)));
  if (awaits_uploads(*queued)) shown.avatar = ledger.read().profile(user).value_or(Profile{}).avatar;
  return shown;
}

}  // namespace bida::client
