#include "cli/archive/intake.hpp"

#include <fmt/format.h>

#include "chat/groups/requests.hpp"
#include "chat/import/requests.hpp"
#include "chat/profiles/requests.hpp"
#include "cli/command.hpp"

namespace bida::cli::archive {
namespace {

using protocol::ErrorCode;
using protocol::Fields;

std::optional<std::string> fault_in(Fields& in) {
  const std::optional<protocol::Error> fault = in.finish();
  return fault ? std::optional(fault->message) : std::nullopt;
}

/// Unlike the protocol it takes integers of any length, since many databases have 64-bit ids.
std::string as_id(Fields& in, std::string_view name, const Json& value) {
  constexpr std::size_t exact_float_digits = 15;
  std::string id = value.is_number() ? value.dump() : std::string(value.string());
  // pandas writes a column of integers as 12.0 if it has a null. Longer ones have been rounded by then.
  if (value.is_number() && id.ends_with(".0") && id.size() - 2 <= exact_float_digits) id.resize(id.size() - 2);
  const bool is_fraction = value.is_number() && id.find_first_of(".eE") != std::string::npos;
  if (protocol::is_valid_id(id) && !is_fraction) return id;
  in.refuse(ErrorCode::invalid, name, fmt::format("takes ids of {}, or integers", protocol::id_rule));
  return "";
}

std::string optional_id(Fields& in, std::string_view name) {
  const Json& value = in.raw(name);
  return value.is_null() ? "" : as_id(in, name, value);
}

std::string required_id(Fields& in, std::string_view name) {
  if (in.raw(name).is_null()) in.refuse(ErrorCode::invalid, name, "is required");
  return optional_id(in, name);
}

std::span<const Json> list_field(Fields& in, std::string_view name, std::uint64_t most) {
  const Json& list = in.raw(name);
  if (!list.is_null() && !list.is_array()) in.refuse(ErrorCode::invalid, name, "must be an array");
  if (list.items().size() > most) in.refuse(ErrorCode::too_large, name, fmt::format("is over the limit of {}", most));
  return list.items();
}

std::vector<std::string> id_list(Fields& in, std::string_view name, std::uint64_t most) {
  std::vector<std::string> ids;
  for (const Json& item : list_field(in, name, most)) ids.push_back(as_id(in, name, item));
  return ids;
}

/// SQLite and MySQL write booleans as 0 and 1.
bool flag_field(Fields& in, std::string_view name) {
  const std::optional<std::uint64_t> number = in.raw(name).integer();
  return number && *number <= 1 ? *number == 1 : in.boolean(name).value_or(false);
}

/// 0 if it is absent.
std::uint64_t seq_field(Fields& in, std::string_view name) {
  const std::optional<std::uint64_t> seq = in.integer(name);
  if (seq == 0U || seq > protocol::max_integer / 2) in.refuse(ErrorCode::invalid, name, "must be from 1 to 2^52 - 1");
  return seq.value_or(0);
}

SpooledMember member_fields(Fields& in, Place place) {
  using protocol::Role;
  return {required_id(in, "user"), place, std::max<std::uint64_t>(seq_field(in, "firstSeq"), 1),
          flag_field(in, "muted"), protocol::choice_field<Role>(in, "role", protocol::role_names) == Role::moderator};
}

/// Each is an id, or an object with more about that member.
std::vector<SpooledMember> member_list(Fields& in, Place place) {
  std::vector<SpooledMember> members;
  for (const Json& item : list_field(in, "members", in.limits().group_members)) {
    if (!item.is_object()) {
      members.push_back({as_id(in, "members", item), place});
      continue;
    }
    Fields entry(item, in.limits());
    members.push_back(member_fields(entry, place));
    if (const auto fault = fault_in(entry)) in.refuse(ErrorCode::invalid, "members", "has a bad entry: " + *fault);
  }
  return members;
}

std::string pins_field(Fields& in) {
  const std::span<const Json> pins = list_field(in, "pins", in.limits().pins);
  for (const Json& pin : pins) {
    if (!pin.integer()) in.refuse(ErrorCode::invalid, "pins", "takes seqs; `pinned` on a message needs none");
  }
  return pins.empty() ? "" : in.raw("pins").dump();
}

/// Empty if `chat` is refused, or a direct chat's `from`.
ChatAddress chat_of_message(Fields& in, const std::string& from) {
  const protocol::ChatName chat = protocol::chat_field(in);
  if (chat.id.empty() || (!chat.is_group() && from.empty())) return {};
  return chat.is_group() ? ChatAddress::of_group(chat.id) : ChatAddress::of_direct(from, chat.id);
}

void copy_reply(Fields& in, std::uint64_t seq, ObjectWriter& out) {
  const std::uint64_t reply_to = seq == 0 ? 0 : seq_field(in, "replyTo");
  const std::string reply_to_id = optional_id(in, "replyToId");
  if (seq == 0 && !in.raw("replyTo").is_null()) {
    in.refuse(ErrorCode::invalid, "replyTo", "is a seq, and needs lines that have `seq`; `replyToId` takes an id");
  }
  if (reply_to != 0 && reply_to >= seq) in.refuse(ErrorCode::invalid, "replyTo", "must be lower than `seq`");
  if (reply_to != 0 && !reply_to_id.empty()) in.refuse(ErrorCode::invalid, "replyToId", "does not go with `replyTo`");
  if (reply_to != 0) out.integer("replyTo", reply_to);
  if (!reply_to_id.empty()) out.string("replyToId", reply_to_id);
}

/// For protocol::check_content().
struct LineContent {
  protocol::Content content;
  bool needs_none = false;

  [[nodiscard]] bool may_be_empty() const { return needs_none; }
};

void copy_content(Fields& in, bool needs_none, ObjectWriter& out) {
  const bool interrupted = flag_field(in, "interrupted");
  const LineContent line{protocol::content_fields(in), needs_none || interrupted};
  protocol::check_content(in, line);
  const std::vector<std::string> mentions = id_list(in, "mentions", in.limits().mentions);
  const std::uint64_t rev = in.integer("rev").value_or(0);
  if (rev > in.limits().edits) {
    in.refuse(ErrorCode::too_large, "rev", fmt::format("is over the limit of {} edits", in.limits().edits));
  }
  if (rev > 0 && interrupted) in.refuse(ErrorCode::invalid, "rev", "does not go with `interrupted`");

  if (line.content.text) out.string("text", *line.content.text);
  if (line.content.data) out.json("data", *line.content.data);
  if (!mentions.empty()) out.strings("mentions", mentions);
  if (rev > 0) out.integer("rev", rev);
  out.flag("interrupted", interrupted);
}

void copy_reactions(Fields& in, const ChatAddress& chat, ObjectWriter& out) {
  const std::vector<protocol::ImportedReaction> reactions = protocol::reactions_field(in);
  if (reactions.empty()) return;
  out.json("reactions", in.raw("reactions").dump());
  if (chat.is_group()) return;
  for (const protocol::ImportedReaction& reaction : reactions) {
    for (const std::string& user : reaction.users) {
      if (user == chat.as || user == chat.id()) continue;
      in.refuse(ErrorCode::invalid, "reactions", "has " + protocol::mention(user) + ", who is not in this direct chat");
    }
  }
}

}  // namespace

void Intake::take(Place place, std::string_view line) {
  has_lines_ = true;
  std::string why;
  const std::optional<Json> json = Json::parse(line, &why);
  if (!json) return refuse_unread(place, protocol::is_utf8(line) ? "not JSON: " + why : "not UTF-8");
  if (!json->is_object()) return refuse_unread(place, "not a JSON object");
  if (const Refusal refusal = take_object(place, *json)) refusals_.refuse(place, *refusal);
}

void Intake::refuse_unread(Place place, std::string_view cause) {
  gaps_.note_unread_line(place);
  refusals_.refuse(place, cause);
}

void Intake::finish() {
  // That is what a failed command leaves in a pipe.
  if (!has_lines_ && refusals_.count() == 0) throw CommandError(Exit::refused, "the input is empty");
  refuse_open_export();
  spool_.seal();
}

void Intake::refuse_open_export() {
  if (open_export_)
    refusals_.refuse(*open_export_, "this export is cut off: it lacks its last line, of the type \"end\"");
  open_export_.reset();
}

Intake::Refusal Intake::take_object(Place place, const Json& line) {
  Fields in(line, limits_);
  const std::string_view type = in.raw("type").string();
  if (type == "message") return take_message(place, in);
  if (type == "user") return take_user(place, in);
  if (type == "group") return take_group(place, in);
  if (type == "member") return take_member(place, in);
  if (type == "direct") return take_direct(place, in);
  if (type == "header") return take_header(place, in);
  if (type != "end") {
    gaps_.note_unread_line(place);
    return R"(`type` must be "message", "user", "group", "member", "direct", "header" or "end")";
  }
  open_export_.reset();
  return fault_in(in);
}

Intake::Refusal Intake::take_header(Place place, Fields& in) {
  const std::uint64_t version = in.required(&Fields::integer, "version");
  if (version > format_version) {
    throw CommandError(Exit::refused, fmt::format("{}: the file has version {} of the format, and this bida reads only "
                                                  "up to {}; import it with a newer one",
                                                  refusals_.name(place), version, format_version));
  }
  if (!in.raw("user").is_null()) {
    throw CommandError(Exit::refused, refusals_.name(place) +
                                          ": this is one user's export, which has only parts of chats and cannot be "
                                          "imported; export without --user");
  }
  refuse_open_export();
  if (!in.raw("exportedAt").is_null()) {
    is_export_ = true;
    open_export_ = place;
  }
  return fault_in(in);
}

Intake::Refusal Intake::take_user(Place place, Fields& in) {
  SpooledUser user{required_id(in, "user"), place};
  user.avatar_file = picture_field(in, "avatar");
  protocol::ProfileSet profile{protocol::label_field(in, "name", limits_.name_bytes), std::nullopt,
                               protocol::profile_data_field(in)};
  if (user.avatar_file.empty()) profile.avatar = protocol::label_field(in, "avatar", limits_.avatar_bytes);
  const std::vector<std::string> blocks = id_list(in, "blocks", limits_.blocked_users);
  if (std::ranges::count(blocks, user.user) > 0) in.refuse(ErrorCode::invalid, "blocks", "has the user themselves");
  user.banned = flag_field(in, "banned");
  if (Refusal fault = fault_in(in)) return fault;

  ObjectWriter fields;
  profile.write_to(fields);
  user.profile = fields.take_fields();
  if (!blocks.empty()) user.blocks = in.raw("blocks").dump();
  if (const auto earlier = spool_.add_user(user)) return refusals_.name(*earlier) + " has this user already";
  ++users_;
  return std::nullopt;
}

Intake::Refusal Intake::take_group(Place place, Fields& in) {
  SpooledChat group{ChatAddress::of_group(required_id(in, "group")), place};
  if (group.address.id().empty()) gaps_.note_unread_line(place);
  ObjectWriter details;
  if (const auto name = in.string("name", limits_.name_bytes)) details.string("name", *name);
  if (const auto data = in.data("data")) details.json("data", *data);
  if (const auto writers = protocol::writers_field(in)) details.string("writers", protocol::name_of(*writers));
  group.details = details.take_fields();
  group.all_history = protocol::history_field(in);
  group.owner = optional_id(in, "owner");
  group.lists_members = !in.raw("members").is_null();

  std::vector<SpooledMember> members = member_list(in, place);
  if (!group.owner.empty()) members.push_back({group.owner, place});
  for (std::string& user : id_list(in, "moderators", limits_.moderators)) {
    members.push_back({.user = std::move(user), .place = place, .moderator = true});
  }
  return finish_chat(in, std::move(group), members);
}

Intake::Refusal Intake::take_direct(Place place, Fields& in) {
  const std::vector<SpooledMember> members = member_list(in, place);
  if (members.empty() || members.size() > 2) return "`members` must have the chat's two users";
  if (members.front().user.empty() || members.back().user.empty()) return fault_in(in);
  if (members.front().moderator || members.back().moderator) in.refuse(ErrorCode::invalid, "role", "is for groups");
  return finish_chat(in, {ChatAddress::of_direct(members.front().user, members.back().user), place}, members);
}

Intake::Refusal Intake::finish_chat(Fields& in, SpooledChat chat, const std::vector<SpooledMember>& members) {
  chat.pins = pins_field(in);
  chat.keep_ms = in.integer("keepMs").value_or(0);
  if (Refusal fault = fault_in(in)) {
    // Without this line, its messages might be shown to the wrong people.
    spool_.leave_out_chat(chat.address, chat.place);
    return *fault + "; the chat cannot be imported without this line";
  }
  if (const auto earlier = spool_.describe_chat(chat)) return refusals_.name(*earlier) + " has this chat already";
  for (const SpooledMember& member : members) spool_.add_member(chat.address, member);
  return std::nullopt;
}

Intake::Refusal Intake::take_member(Place place, Fields& in) {
  const std::string id = required_id(in, "group");
  const SpooledMember member = member_fields(in, place);
  if (id.empty()) {
    gaps_.note_unread_line(place);
  } else {
    spool_.note_member_list(ChatAddress::of_group(id), place);
  }
  if (Refusal fault = fault_in(in)) return fault;
  spool_.add_member(ChatAddress::of_group(id), member);
  return std::nullopt;
}

Intake::Refusal Intake::take_message(Place place, Fields& in) {
  SpooledMessage message{.place = place, .id = required_id(in, "id"), .from = required_id(in, "from")};
  const ChatAddress chat = chat_of_message(in, message.from);
  const Result<std::uint64_t> at = times_.read(in.raw("at"));
  if (!at) in.refuse(ErrorCode::invalid, "at", at.error().message);
  message.seq = seq_field(in, "seq");
  message.system = flag_field(in, "system");
  message.recalled = flag_field(in, "recalled");
  message.pinned = flag_field(in, "pinned");
  // A database that only marks a row as deleted still has its content. None of that may reach the server.
  if (message.recalled) {
    in.raw("files");
  } else {
    message.files = attachments_field(in);
  }
  ObjectWriter fields;
  copy_reply(in, message.seq, fields);
  copy_content(in, message.recalled || !message.files.empty(), fields);
  copy_reactions(in, chat, fields);
  if (Refusal fault = fault_in(in)) {
    gaps_.note_message(chat, place);
    return fault;
  }

  message.at = *at;
  if (!message.recalled) message.fields = fields.take_fields();
  spool_.add_message(chat, message);
  ++messages_;
  return std::nullopt;
}

std::string Intake::picture_field(Fields& in, std::string_view name) const {
  const Json& value = in.raw(name);
  if (!value.is_object()) return "";
  Fields entry(value, limits_);
  const LocalFile file = files_.read(entry, std::min(limits_.preview_bytes, limits_.file_bytes));
  if (const auto fault = fault_in(entry)) in.refuse(ErrorCode::invalid, name, "is refused: " + *fault);
  return ObjectWriter().fields(file.fields()).take();
}

std::string Intake::attachments_field(Fields& in) const {
  if (in.raw("files").is_null()) return "";
  ArrayWriter list;
  in.objects("files", limits_.message_files, [&](Fields& entry) {
    ObjectWriter out;
    out.fields(files_.read(entry, limits_.file_bytes).fields());
    if (const std::string preview = picture_field(entry, "preview"); !preview.empty()) {
      out.json("preview", preview);
    } else if (!entry.raw("preview").is_null()) {
      entry.refuse(ErrorCode::invalid, "preview", "must be an object with a `path`");
    }
    if (const auto width = entry.integer("width")) out.integer("width", *width);
    if (const auto height = entry.integer("height")) out.integer("height", *height);
    list.add(out.take());
  });
  return list.count() == 0 ? "" : list.take();
}

}  // namespace bida::cli::archive
