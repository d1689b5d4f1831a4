#include "hooks/check.hpp"

#include <algorithm>
#include <type_traits>

#include "chat/files/uploads.hpp"
#include "hooks/payload.hpp"
#include "hooks/signing.hpp"
#include "protocol/fields.hpp"

namespace bida::hooks {

using namespace protocol;

namespace {

constexpr long status_too_large = 413;
constexpr std::size_t max_reason_bytes = 1024;

template <class T, class... Listed>
constexpr bool is_one_of = (std::is_same_v<T, Listed> || ...);

template <class T>
constexpr bool is_checked =
    is_one_of<T, Send, Edit, React, Stream, ProfileSet, GroupCreate, GroupAdd, GroupRemove, GroupUpdate, GroupRole>;

/// Calls `use` with the request's write or query, if that is of a checked type.
void with_checked(auto& request, const auto& use) {
  const auto use_if_checked = [&]<class T>(T& action) {
    if constexpr (is_checked<std::remove_const_t<T>>) use(action);
  };
  std::visit([&](auto& write_or_query) { std::visit(use_if_checked, write_or_query); }, request.action);
}

/// Writes a request's own fields, and gives its check's type.
struct Question {
  ObjectWriter& data;

  std::string_view operator()(const Send& send) const {
    write(send.content);
    if (send.reply_to) data.integer("replyTo", send.reply_to->seq);
    data.flag("streaming", send.streaming);
    write_files(data, send.files);
    return "check.send";
  }
  std::string_view operator()(const Edit& edit) const {
    data.integer("seq", edit.message.seq);
    write(edit.content);
    data.flag("interrupted", edit.interrupted);
    return "check.edit";
  }
  // A back end allows the types that it does not know, so a type of its own would be a way around its rules for text.
  std::string_view operator()(const Stream& piece) const {
    data.integer("seq", piece.message.seq).string("text", piece.text).flag("streaming", true);
    return "check.edit";
  }
  std::string_view operator()(const ProfileSet& set) const {
    set.write_to(data);
    return "check.profile.set";
  }
  std::string_view operator()(const React& react) const {
    data.integer("seq", react.message.seq).string("emoji", react.emoji);
    return "check.react";
  }
  std::string_view operator()(const GroupCreate& create) const {
    data.strings("members", create.members).string("history", create.all_history ? "all" : "joined");
    write(create.details, create.writers);
    return "check.group.create";
  }
  std::string_view operator()(const GroupAdd& add) const {
    data.strings("members", add.members);
    return "check.group.add";
  }
  std::string_view operator()(const GroupRemove& remove) const {
    data.strings("members", remove.members);
    return "check.group.remove";
  }
  std::string_view operator()(const GroupUpdate& update) const {
    write(update.details, update.writers);
    return "check.group.update";
  }
  std::string_view operator()(const GroupRole& request) const {
    data.string("member", request.user).string("role", name_of(request.role));
    return "check.group.role";
  }

  void write(const Content& content) const {
    if (content.text) data.string("text", *content.text);
    if (content.data) data.json("data", *content.data);
    if (!content.mentions.empty()) data.strings("mentions", content.mentions);
  }
  void write(const GroupDetails& details, std::optional<Writers> writers) const {
    if (details.name) data.string("name", *details.name);
    if (details.data) data.json("data", *details.data);
    if (details.owner) data.string("owner", *details.owner);
    if (writers) data.string("writers", name_of(*writers));
  }
};

/// Puts an answer's fields in place of a request's, under the limits that the request itself had to keep.
class Rewrite {
 public:
  Rewrite(const Json& answer, const Limits& limits) : answer_(answer), in_(answer, limits) {
    in_.raw("action");
    in_.raw("reason");
  }

  void operator()(auto& action) {
    if constexpr (requires { action.content; }) replace(action.content, action.may_be_empty());
    if constexpr (requires { action.details; }) replace(action.details);
    if constexpr (requires { action.members; }) {
      if (gives("members")) action.members = in_.required(&Fields::ids, "members", in_.limits().request_members);
    }
  }
  void operator()(Stream& piece) {
    // The answer is to an edit, which could have these.
    in_.raw("data");
    in_.raw("mentions");
    if (gives("text")) piece.text = in_.string("text", in_.limits().content_bytes).value_or("");
  }
  void operator()(ProfileSet& set) {
    ProfileSet given = ProfileSet::parse(in_);
    if (gives("name")) set.name = std::move(given.name);
    if (gives("avatar")) set.avatar = std::move(given.avatar);
    if (gives("data")) set.data = std::move(given.data);
  }
  std::optional<Error> finish() { return in_.finish(); }

 private:
  [[nodiscard]] bool gives(std::string_view name) const {
    return std::ranges::any_of(answer_.items(), [&](const Json& field) { return field.key() == name; });
  }

  void replace(Content& content, bool may_be_empty) {
    const std::uint64_t limit = in_.limits().content_bytes;
    if (gives("text")) content.text = in_.string("text", limit);
    if (gives("data")) content.data = in_.data("data");
    if (gives("mentions")) content.mentions = mentions_field(in_);
    if ((content.bytes() == 0 && !may_be_empty) || content.bytes() > limit) {
      in_.refuse(ErrorCode::invalid, "text", "plus `data` must be 1 to " + std::to_string(limit) + " bytes");
    }
  }

  void replace(GroupDetails& details) {
    if (gives("name")) details.name = in_.string("name", in_.limits().name_bytes);
    if (gives("data")) details.data = in_.data("data");
  }

  const Json& answer_;
  Fields in_;
};

/// Half of a surrogate pair becomes U+FFFD. JavaScript writes one when a back end cuts a text within an emoji, and the
/// parser would refuse the whole answer: so a sender could choose a text that makes its check fail.
std::string without_half_emoji(std::string json) {
  constexpr std::string_view replacement = "\\ufffd";
  const auto surrogate_at = [&](std::size_t at, std::string_view second_digits) {
    return at + replacement.size() <= json.size() && json.compare(at, 2, "\\u") == 0 &&
           (json[at + 2] == 'd' || json[at + 2] == 'D') && second_digits.find(json[at + 3]) != std::string_view::npos;
  };
  for (std::size_t at = json.find('\\'); at != std::string::npos; at = json.find('\\', at + 2)) {
    if (surrogate_at(at, "89abAB") && surrogate_at(at + replacement.size(), "cdefCDEF")) {
      at += replacement.size();
    } else if (surrogate_at(at, "89abcdefABCDEF")) {
      json.replace(at, replacement.size(), replacement);
    }
  }
  return json;
}

/// Short, and without what a store or a terminal could trip over.
std::string storable_reason(std::string_view given) {
  std::string reason;
  for (std::size_t start = 0, end = 1; start < given.size(); start = end++) {
    while (end < given.size() && continues_character(given[end])) ++end;
    const std::string_view character = given.substr(start, end - start);
    if (reason.size() + character.size() > max_reason_bytes) break;
    reason += has_control_character(character) ? " " : character;
  }
  return reason.empty() ? "the app does not allow this" : reason;
}

Json parse_answer(const Outcome& outcome) {
  return Json::parse(without_half_emoji(outcome.body)).value_or(Json());
}

bool is_whole_success(const Outcome& outcome) {
  return outcome.accepted() && outcome.error.empty();
}

bool is_action(std::string_view action) {
  return action == "allow" || action == "rewrite" || action == "reject";
}

}  // namespace

// `as` and `system` are forbidden with a user's token, whatever the back end might say. Taking a reaction back shows
// others nothing that they have not seen.
bool needs_check(const Request& request) {
  bool needed = false;
  with_checked(request, [&](const auto& action) {
    needed = request.as.empty();
    if constexpr (requires { action.system; }) needed = needed && !action.system;
    if constexpr (requires { action.on; }) needed = needed && action.on;
  });
  return needed;
}

std::string checked_chat(const Request& request) {
  std::string chat;
  with_checked(request, [&](const auto& action) {
    if constexpr (requires { action.chat; }) chat = action.chat.str();
  });
  return chat;
}

void look_up_files(store::Source& source, Request& request) {
  auto* send = std::get_if<Send>(std::get_if<Write>(&request.action));
  if (send == nullptr || send->files.empty()) return;
  chat::State state(source, 0);
  for (Attachment& attachment : send->files) {
    if (const auto file = chat::find_file(state, attachment.file)) attachment.facts = chat::facts_of(state, *file);
  }
}

Post check_post(std::uint64_t ticket, const std::string& user, const Request& request, std::uint64_t unix_ms) {
  ObjectWriter data;
  data.string("user", user).string("id", request.id.empty() ? "piece" : request.id);
  std::string_view type;
  with_checked(request, [&](const auto& action) {
    if constexpr (requires { action.chat; }) write_chat(data, action.chat, user);
    type = Question{data}(action);
  });
  return {ticket, call_id(user + '\n' + request.id + '\n' + request.canonical), payload(type, unix_ms, data.take())};
}

bool is_ruling(const Outcome& outcome) {
  if (outcome.status == status_too_large) return true;
  return is_whole_success(outcome) && is_action(parse_answer(outcome)["action"].string());
}

Ruling apply_answer(const Outcome& outcome, const Limits& limits, Request& request) {
  using Kind = Ruling::Kind;
  // As a failure it would let a long message go unchecked, or else hold up its sender for ever.
  if (outcome.status == status_too_large) return {Kind::rejected, "this is too large for the app to check"};
  if (!is_whole_success(outcome)) return {Kind::failed, outcome.trouble()};

  const Json answer = parse_answer(outcome);
  const std::string_view action = answer["action"].string();
  if (action == "allow") return {};
  if (action == "reject") return {Kind::rejected, storable_reason(answer["reason"].string())};
  if (!is_action(action)) return {Kind::failed, "the answer is not JSON with `action` allow, rewrite or reject"};

  Rewrite rewrite(answer, limits);
  with_checked(request, [&](auto& write) { rewrite(write); });
  const std::optional<Error> fault = rewrite.finish();
  if (!fault) return {};
  return {Kind::bad_rewrite, storable_reason("the app's rewrite of this request is not valid: " + fault->message)};
}

}  // namespace bida::hooks
