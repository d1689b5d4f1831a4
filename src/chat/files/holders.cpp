#include "chat/files/holders.hpp"

#include <algorithm>
#include <utility>

#include "chat/files/uploads.hpp"
#include "chat/people/acquaintance.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

/// Says which of a file's holders one user can see.
class Viewer {
 public:
  Viewer(State& state, const std::string& user) : state_(state), user_(user), acquaintances_(state, user) {}

  bool sees(const FileHolder& holder) {
    if (holder.is_report()) return false;
    if (!holder.user.empty()) return holder.user == user_ || acquaintances_.knows(holder.user);
    // The user's own list comes first, so that a write in a cluster locks no chats of strangers.
    if (!state_.find<Link>(user_, holder.chat)) return false;
    if (!is_group(holder.chat) && state_.user(std::string(other_user(holder.chat, user_))).deleting) return false;
    ChatState& chat = state_.chat(holder.chat);
    const Member* member = state_.member(chat, user_);
    return member != nullptr && chat.record && chat.record->number == holder.chat_number && !chat.record->deleting &&
           can_see(member->first_seq, holder.seq);
  }

 private:
  State& state_;
  const std::string& user_;
  Acquaintances acquaintances_;
};

Error no_such_file(const std::string& id) {
  return {ErrorCode::not_found, "there is no such file, or it is not finished, or you may not see it", id};
}

std::optional<VisibleFile> as_seen_by(State& state, const Actor& actor, const StoredFile& file) {
  if (!file.is_finished()) return std::nullopt;
  const bool is_only_evidence = file.reports > 0 && file.reports == file.holders;
  if (actor.admin || (file.uploader == actor.user && !is_only_evidence)) return VisibleFile{file, true};
  if (file.holders == 0) return std::nullopt;
  std::vector<FileHolder> holders = state.find_all<FileHolder>(file.id);
  state.note_rows_searched(holders.size());
  std::ranges::stable_sort(holders, std::greater(), &FileHolder::shows_name);
  Viewer viewer(state, actor.user);
  const auto seen = std::ranges::find_if(holders, [&](const FileHolder& holder) { return viewer.sees(holder); });
  if (seen == holders.end()) return std::nullopt;
  return VisibleFile{file, seen->shows_name};
}

/// A file that the actor may put into one more message or profile.
Result<VisibleFile> find_usable_file(const Context& context, const std::string& id) {
  const std::optional<StoredFile> file = find_file(context.state, id);
  if (!file) return no_such_file(id);
  Actor actor = context.actor;
  actor.admin = actor.admin || (actor.has_admin_token && file->from_admin);
  const std::optional<VisibleFile> seen = as_seen_by(context.state, actor, *file);
  if (!seen) return no_such_file(id);
  const std::uint64_t limit = context.policy.limits.file_messages;
  if (file->holders - file->reports >= limit) return over_limit("messages that hold one file", limit);
  return *seen;
}

/// Fills in its facts, unless it refuses.
std::optional<Error> check_file(const Context& context, Attachment& attachment) {
  const auto found = find_usable_file(context, attachment.file);
  if (!found) return found.error();
  // Sending a preview or an avatar as a file would show a name that its uploader has shown nobody.
  if (!found->shows_name) return no_such_file(attachment.file);
  attachment.facts = facts_of(context.state, found->file);
  return std::nullopt;
}

std::optional<StoredFile> file_of_holder(State& state, const std::string& id, const FileHolder& holder) {
  std::optional<StoredFile> file = state.find<StoredFile>("", id);
  if (!state.find<FileHolder>(id, item_of(holder))) file.reset();
  return file;
}

void add_holder(State& state, const std::string& id, const FileHolder& holder) {
  std::optional<StoredFile> file = state.find<StoredFile>("", id);
  if (!file) return invariant(state.committed().has_missed(), "a file is found before it is held");
  ++file->holders;
  if (holder.is_report()) ++file->reports;
  file->expires_at = 0;
  state.put("", *file);
  state.put(id, holder);
}

void remove_holder(State& state, const std::string& id, const FileHolder& holder) {
  std::optional<StoredFile> file = file_of_holder(state, id, holder);
  if (!file) return;
  state.erase(id, holder);
  if (holder.is_report()) --file->reports;
  if (--file->holders == 0) return erase_file(state, *file);
  state.put("", *file);
}

}  // namespace

Result<VisibleFile> find_visible_file(State& state, const Actor& actor, const std::string& id) {
  const std::optional<StoredFile> file = find_file(state, id);
  if (auto seen = file ? as_seen_by(state, actor, *file) : std::nullopt) return *seen;
  return no_such_file(id);
}

std::optional<Error> check_picture(const Context& context, const std::string& id) {
  const auto found = find_usable_file(context, id);
  if (!found) return found.error();
  const std::uint64_t limit = context.policy.limits.preview_bytes;
  if (found->file.size <= limit) return std::nullopt;
  return Error{ErrorCode::too_large, "a preview or an avatar is over the limit of " + std::to_string(limit) + " bytes"};
}

Result<std::vector<Attachment>> check_attachments(const Context& context, std::vector<Attachment> files) {
  store::Source& source = context.state.committed();
  for (Attachment& attachment : files) {
    std::optional<Error> refusal = check_file(context, attachment);
    if (attachment.preview && (!refusal || source.has_missed())) refusal = check_picture(context, *attachment.preview);
    if (refusal && !source.has_missed()) return *refusal;
  }
  // A rehearsal goes on without them. It then asks for the members' rows too, which a cluster must lock first.
  if (source.has_missed()) files.clear();
  return files;
}

void hold_files(State& state, const ChatState& chat, Message& message, const std::vector<Attachment>& files) {
  const auto hold = [&](const std::string& id, bool shows_name) {
    if (std::ranges::count(message.files, id) > 0) return;
    message.files.push_back(id);
    add_holder(state, id, {chat.record->number, message.seq, "", chat.key, shows_name});
  };
  for (const Attachment& attachment : files) hold(attachment.file, true);
  for (const Attachment& attachment : files) {
    if (attachment.preview) hold(*attachment.preview, false);
  }
}

void release_files(State& state, const ChatState& chat, const Message& message) {
  for (const std::string& id : message.files) remove_holder(state, id, {chat.record->number, message.seq});
}

void hold_files(State& state, const StoredReport& report) {
  for (const std::string& id : report.files) add_holder(state, id, {.seq = report.number});
}

void release_files(State& state, const StoredReport& report) {
  for (const std::string& id : report.files) remove_holder(state, id, {.seq = report.number});
}

void set_avatar_file(State& state, const std::string& user, const std::string& id) {
  const std::string former = std::exchange(state.user(user).avatar_file, id);
  if (former == id) return;
  if (!id.empty()) add_holder(state, id, {.user = user});
  if (!former.empty()) remove_holder(state, former, {.user = user});
}

}  // namespace bida::chat
