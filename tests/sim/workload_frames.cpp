#include "workload.hpp"

namespace bida::sim {

using namespace std::string_view_literals;

namespace {

/// NUL, CJK, an emoji family, a right-to-left mark, U+2028, markup and a terminal escape.
constexpr auto awkward_text = " \0 你好 👨‍👩‍👧 \u200F \u2028 <b>\"\\ \x1B[2J"sv;

}  // namespace

std::string Workload::some_user() {
  return dice_.chance(0.04) ? std::string(admin_user) : dice_.pick(world_.plan.users);
}

std::vector<std::string> Workload::some_users() {
  std::vector<std::string> users{some_user()};
  while (users.size() < 4 && dice_.chance(0.5)) users.push_back(some_user());
  return users;
}

std::string Workload::some_chat() {
  const std::vector<const KnownChat*> listed = oracle_.present().chat_list(actor_);
  if (!listed.empty() && dice_.chance(0.75)) return dice_.pick(listed)->name_for(actor_);
  return dice_.chance(world_.plan.group_share) ? some_group() : "user:" + some_user();
}

std::string Workload::some_group() {
  return dice_.chance(0.8) ? "group:~a" : dice_.one_of<const char*>({"group:~ab", "group:team"});
}

void Workload::add_content(Frame& frame) {
  std::string text = "t" + std::to_string(++serial_);
  if (dice_.chance(0.05)) text += awkward_text;
  if (dice_.chance(0.01)) text.resize(dice_.chance(0.9) ? 2'500 : 40'000, '.');
  const bool has_data = dice_.chance(0.1);
  if (has_data) frame.json("data", R"({"n":)" + std::to_string(serial_) + R"(,"deep":[1.50,{}]})");
  if (!has_data || dice_.chance(0.5)) frame.string("text", text);
  if (dice_.chance(world_.plan.mention_share)) frame.strings("mentions", some_users());
}

void Workload::add_seq(Frame& frame, std::string_view field, const std::string& chat) {
  const KnownChat* known = oracle_.present().chat(chat, actor_);
  const std::uint64_t last_seq = known != nullptr ? known->messages.size() : 0;
  if (last_seq == 0 || dice_.chance(0.05)) {
    frame.integer(field, last_seq + 1);
    return;
  }
  const std::uint64_t seq = last_seq - dice_.below(dice_.chance(0.7) ? std::min<std::uint64_t>(last_seq, 2) : last_seq);
  frame.integer(field, seq);
  if (dice_.chance(0.5)) frame.integer("sentAt", oracle_.present().message(*known, seq).at);
}

Workload::Frame Workload::send() {
  const std::string chat = some_chat();
  Frame frame("send");
  add_content(frame.string("chat", chat));
  if (dice_.chance(0.08)) add_seq(frame, "replyTo", chat);
  frame.flag("system", dice_.chance(caller_ == admin_user ? 0.3 : 0.01));
  return frame;
}

Workload::Frame Workload::about_message() {
  const std::string chat = some_chat();
  const auto type =
      dice_.chance(world_.plan.clear_share)
          ? dice_.one_of({"clear"sv, "clear"sv, "pin"sv})
          : dice_.one_of({"edit"sv, "edit"sv, "recall"sv, "react"sv, "react"sv, "read"sv, "read"sv, "pin"sv});
  Frame frame(type);
  add_seq(frame.string("chat", chat), "seq", chat);
  if (type == "edit") add_content(frame);
  if (type == "edit" && dice_.chance(0.2)) frame.integer("baseRev", dice_.below(2));
  if (type == "edit") frame.flag("interrupted", dice_.chance(0.02));
  if (type == "pin") frame.boolean("on", dice_.chance(0.8));
  if (type == "react") {
    frame.string("emoji", dice_.one_of({"👍", "\u2764", "\u2764\uFE0F"})).boolean("on", dice_.chance(0.7));
  }
  return frame;
}

Workload::Frame Workload::about_group() {
  const std::string chat = some_group();
  const bool create = oracle_.present().chat(chat, actor_) == nullptr ? dice_.chance(0.95) : dice_.chance(0.05);
  const auto type = create ? "group.create"sv : dice_.one_of({"group.add"sv, "group.remove"sv, "group.update"sv});
  Frame frame(type);
  if (create) {
    frame.string("group", chat.substr(chat.find(':') + 1)).string("history", dice_.one_of({"all", "joined"}));
    frame.strings("members", dice_.chance(0.5) ? world_.plan.users : some_users());
  } else {
    frame.string("chat", chat);
  }
  if (type == "group.add") frame.strings("members", some_users());
  if (type == "group.remove") frame.strings("members", dice_.chance(0.4) ? std::vector{actor_} : some_users());
  if (!create && type != "group.update") return frame;
  if (dice_.chance(0.6)) frame.string("name", dice_.one_of({"Red", "Blue"}));
  if (dice_.chance(0.2)) frame.json("data", dice_.one_of({"{}", R"({"topic":1})"}));
  if (dice_.chance(create && caller_ != admin_user ? 0.05 : 0.4)) frame.string("owner", some_user());
  if (dice_.chance(world_.plan.role_share))
    frame.string("writers", dice_.one_of({"all", "moderators", "moderators", "none"}));
  return frame;
}

Workload::Frame Workload::about_roles() {
  const std::string chat = some_group();
  const KnownChat* group = oracle_.present().chat(chat, actor_);
  if (group == nullptr) return about_group();
  const bool manages = group->details.owner == actor_ || actor_ == admin_user || dice_.chance(0.1);
  const auto type =
      manages ? dice_.one_of({"group.role"sv, "group.role"sv, "group.role"sv, "group.update"sv, "group.remove"sv})
              : dice_.one_of({"group.add"sv, "group.remove"sv, "pin"sv, "recall"sv, "read"sv});
  Frame frame(type);
  frame.string("chat", chat);
  if (type == "group.role") {
    frame.string("user", some_user()).string("role", dice_.chance(0.8) ? "moderator" : "member");
  } else if (type == "group.update") {
    frame.string("writers", dice_.one_of({"all", "moderators", "moderators", "none"}));
  } else if (type.starts_with("group.")) {
    frame.strings("members", {dice_.chance(0.4) ? group->details.owner.value_or(actor_) : some_user()});
  } else {
    add_seq(frame, "seq", chat);
  }
  if (type == "pin") frame.boolean("on", true);
  return frame;
}

Workload::Frame Workload::profile() {
  Frame frame("profile.set");
  if (dice_.chance(0.8)) frame.string("name", dice_.one_of({"Ms Chen", "Ö \"Z\"", "Kim"}));
  if (dice_.chance(0.2)) frame.string("avatar", "https://example.com/a.png");
  if (dice_.chance(0.2)) frame.json("data", dice_.one_of({"{}", R"({"age":1.50})"}));
  return frame;
}

Workload::Frame Workload::about_user() {
  const bool manages = dice_.chance(actor_ == admin_user ? 0.7 : 0.03);
  const auto type = manages ? dice_.one_of({"user.ban"sv, "user.delete"sv}) : dice_.one_of({"block"sv, "mute"sv});
  Frame frame(type);
  if (type == "mute") {
    frame.string("chat", some_chat());
  } else {
    frame.string("user", manages ? dice_.pick(world_.plan.users) : some_user());
  }
  if (type != "user.delete") frame.boolean("on", dice_.chance(0.55));
  return frame;
}

std::string Workload::write_frame() {
  const bool acts_as = dice_.chance(caller_ == admin_user ? 0.25 : 0.005);
  actor_ = acts_as ? dice_.pick(world_.plan.users) : caller_;
  const bool has_chats = !oracle_.present().chat_list(actor_).empty();
  const double user_share = actor_ == admin_user ? 0.35 : 0.07;
  const KnownChat* group = oracle_.present().chat("group:~a", actor_);
  const double group_share = group == nullptr || group->details.owner == actor_ || actor_ == admin_user ? 0.35 : 0.08;
  Frame frame = dice_.chance(user_share)                ? about_user()
                : dice_.chance(group_share)             ? about_group()
                : dice_.chance(has_chats ? 0.45 : 0.03) ? about_message()
                                                        : send();
  if (acts_as) frame.string("as", actor_);
  if (!dice_.chance(0.2)) return frame.take();
  return named_frames_[caller_].emplace_back(frame.string("id", "k" + std::to_string(++serial_)).take());
}

/// An earlier request again, perhaps from another device, or its id on something else.
std::string Workload::reused_id_frame() {
  if (named_frames_[caller_].empty()) return write_frame();
  const std::string& earlier = dice_.pick(named_frames_[caller_]);
  if (dice_.chance(0.7)) return earlier;
  const protocol::Json parsed = protocol::Json::parse(earlier).value();
  actor_ = caller_;
  return send().string("id", parsed["id"].string()).take();
}

std::string Workload::bad_frame() {
  Frame frame("send");
  frame.string("chat", some_chat());
  if (dice_.chance(0.1)) return frame.string("text", std::string(protocol::Limits().content_bytes + 1, 'x')).take();
  return dice_.chance(0.5) ? frame.string("text", "").take() : frame.string("text", "a").string("txet", "b").take();
}

std::string Workload::query_frame() {
  const auto type = dice_.one_of({"history"sv, "history"sv, "chats"sv, "members"sv, "blocks"sv, "unread"sv});
  Frame frame(type);
  if (is_staff(caller_) && dice_.chance(0.5)) frame.string("as", actor_ = dice_.pick(world_.plan.users));
  if (type == "history" || type == "members")
    frame.string("chat", some_chat()).flag("whole", dice_.chance(is_staff(caller_) ? 0.4 : 0.02));
  if (type == "chats" && dice_.chance(0.3)) {
    return frame.string("chat", some_chat()).flag("unlisted", dice_.chance(0.6)).take();
  }
  if (type == "history" && dice_.chance(0.3)) {
    frame.integer("around", dice_.below(8));
  } else if (type == "history") {
    if (dice_.chance(0.4)) frame.integer("before", 1 + dice_.below(8));
    if (dice_.chance(0.4)) frame.integer("after", dice_.below(4));
  }
  if (type == "members" && dice_.chance(0.3)) frame.string("page", some_user());
  if (type == "history" || type == "chats" || (type == "members" && dice_.chance(0.5)))
    frame.integer("limit", 1 + dice_.below(3));
  return frame.take();
}

}  // namespace bida::sim
