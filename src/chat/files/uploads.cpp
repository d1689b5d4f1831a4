#include "chat/files/uploads.hpp"

#include <algorithm>

namespace bida::chat {

using namespace protocol;

namespace {

constexpr std::uint64_t ms_per_day = 86'400'000;
/// This bounds how many files a user can make in a day, however small they are.
constexpr std::uint64_t least_charged_bytes = 64 * kib;

bool has_daily_amount(const Limits& limits, bool admin) {
  return !admin && limits.file_bytes_per_day != 0;
}

/// The time in which the charge for a file of that size comes back.
std::uint64_t charge_ms(const Limits& limits, std::uint64_t size) {
  const auto bytes = static_cast<double>(std::max(size, least_charged_bytes));
  return static_cast<std::uint64_t>(bytes / static_cast<double>(limits.file_bytes_per_day) * ms_per_day);
}

/// It is at most a day, even if the clock has been set back.
std::uint64_t owed_ms(State& state, const std::string& user) {
  const std::uint64_t now = state.now_ms();
  return std::clamp(state.user(user).uploads_paid_at, now, now + ms_per_day) - now;
}

}  // namespace

std::optional<StoredFile> find_file(State& state, const std::string& id) {
  std::optional<StoredFile> file = is_file_id(id) ? state.find<StoredFile>("", id) : std::nullopt;
  if (file && file->expires_at != 0 && file->expires_at <= state.now_ms()) file.reset();
  return file;
}

std::optional<StoredFile> find_upload(State& state, const std::string& user, const std::string& id) {
  std::optional<StoredFile> file = find_file(state, id);
  if (file && file->uploader != user) file.reset();
  return file;
}

FileFacts facts_of(State& state, const StoredFile& file) {
  const Json label = store::parse_stored_fields(state.body(file.label));
  return {std::string(label["name"].string()), std::string(label["type"].string()), file.size};
}

std::uint64_t wait_for_upload(State& state, const Limits& limits, const model::Caller& caller, std::uint64_t size) {
  if (!has_daily_amount(limits, caller.admin)) return 0;
  return std::max(owed_ms(state, caller.user) + charge_ms(limits, size), ms_per_day) - ms_per_day;
}

StoredFile create_upload(State& state, const Limits& limits, const model::Caller& caller, const std::string& id,
                         const FileFacts& facts, const std::string& hash) {
  if (has_daily_amount(limits, caller.admin)) {
    const std::uint64_t owed = owed_ms(state, caller.user) + charge_ms(limits, facts.size);
    state.user(caller.user).uploads_paid_at = state.now_ms() + owed;
  }
  ObjectWriter label;
  label.string("name", facts.name).string("type", facts.type);
  StoredFile file{.id = id,
                  .uploader = caller.user,
                  .label = state.add_body(label.view_fields()),
                  .size = facts.size,
                  .hash = hash,
                  .expires_at = state.now_ms() + limits.upload_expiry_ms,
                  .from_admin = caller.admin};
  state.put("", file);
  state.put(caller.user, UserFile{id});
  state.put("", FileChore{file.expires_at, id, FileChore::Kind::expire});
  return file;
}

void advance_upload(State& state, const Limits& limits, StoredFile& file) {
  file.expires_at = state.now_ms() + limits.upload_expiry_ms;
  state.put("", file);
}

void terminate_upload(State& state, const Limits& limits, const StoredFile& file) {
  if (has_daily_amount(limits, file.from_admin)) {
    const std::uint64_t refund_ms = charge_ms(limits, file.size) - charge_ms(limits, 0);
    std::uint64_t& paid_at = state.user(file.uploader).uploads_paid_at;
    paid_at -= std::min(paid_at, refund_ms);
  }
  erase_file(state, file);
}

void expire_upload(State& state, const std::string& id) {
  const std::optional<StoredFile> file = state.find<StoredFile>("", id);
  if (!file || file->expires_at == 0) return;
  if (file->expires_at <= state.now_ms()) return erase_file(state, *file);
  state.put("", FileChore{file->expires_at, id, FileChore::Kind::expire});
}

void erase_file(State& state, const StoredFile& file) {
  state.drop_body(file.label);
  state.erase("", file);
  if (!file.uploader.empty()) state.erase(file.uploader, UserFile{file.id});
  state.put("", FileChore{state.now_ms(), file.id, FileChore::Kind::erase});
}

bool disown_uploads(State& state, const std::string& user, std::size_t most) {
  const std::vector<UserFile> uploads = state.find_all<UserFile>(user, "", most);
  for (const UserFile& upload : uploads) {
    state.erase(user, upload);
    std::optional<StoredFile> file = state.find<StoredFile>("", upload.file);
    if (!file) continue;
    file->uploader.clear();
    if (file->holders == 0) {
      erase_file(state, *file);
    } else {
      state.put("", *file);
    }
  }
  return uploads.size() < most;
}

}  // namespace bida::chat
