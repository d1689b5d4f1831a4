#include <algorithm>

#include "chat/chats/membership.hpp"
#include "chat/rules.hpp"
#include "chat/trace/inbox_search.hpp"
#include "chat/trace/receipt_times.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

/// The user's other queries wait while one reads.
constexpr std::uint64_t reads_per_trace = 1024;
constexpr std::size_t members_per_trace = 2048;
/// Room in a page for the frame around the recipients, and for the last of them.
constexpr std::uint64_t trace_frame_bytes = 2 * kib;

/// What the `ok` of a send said.
struct Sent {
  ChatName chat;
  std::uint64_t seq = 0;
  std::uint64_t at = 0;
};

Result<Sent> find_send(State& state, const std::string& from, const std::string& id) {
  const std::optional<StoredResult> result = state.result(from, id);
  if (!result) return Error{ErrorCode::not_found, "no request with this id is stored for " + mention(from)};
  if (result->error) {
    const std::string code(protocol::name_of(*result->error));
    return Error{ErrorCode::not_found, "that request was refused as `" + code + "`: " + result->detail};
  }
  const Json fields = Json::parse("{" + result->detail + "}").value_or(Json());
  const auto chat = ChatName::parse(fields["chat"].string());
  const auto seq = fields["seq"].integer();
  if (!chat || !seq) return Error{ErrorCode::not_found, "that request succeeded, but it was not a `send`"};
  return Sent{*chat, *seq, fields["at"].integer().value_or(0)};
}

/// Nothing once its chat has been deleted. A chat that was begun again may have another message at that `seq`.
std::optional<Message> find_sent_message(State& state, const ChatState& chat, std::uint64_t seq,
                                         const std::string& from, const std::string& id) {
  if (!chat.record || chat.record->deleting || seq > chat.record->last_seq) return std::nullopt;
  std::vector<Message> found = state.messages(chat, seq, seq);
  if (found.empty() || found[0].from != from || found[0].id != id) return std::nullopt;
  return std::move(found[0]);
}

/// Describes one message's recipients, as JSON. A user whose inbox never got the message gives nothing.
class Tracer {
 public:
  Tracer(State& state, ChatState& chat, const Message& message, ReceiptTimes times)
      : state_(state), chat_(chat), message_(message), times_(std::move(times)) {}

  [[nodiscard]] std::uint64_t reads() const { return reads_; }

  /// Looks only at what has come since the member's latest joining.
  std::optional<std::string> of_member(const Member& member) {
    if (member.place && member.place->seq < message_.seq) {
      ObjectWriter out;
      return out.string("user", member.user)
          .flag("away", true)
          .boolean("delivered", false)
          .boolean("read", false)
          .take();
    }
    // The chat's last message is at last_pos, and each one after ours has taken a position too. In a large group some
    // may have expired instead.
    const std::uint64_t later_messages = member.place ? 0 : chat_.record->last_seq - message_.seq;
    const User& user = state_.user(member.user);
    // What a member has cleared is still in their inbox.
    const bool has_cleared = member.cleared_from != 0;
    const std::uint64_t first_seq = has_cleared ? member.cleared_from : member.first_seq;
    const std::uint64_t last_pos = has_cleared && member.last_pos == 0 ? user.head.pos : member.last_pos;
    if (first_seq > message_.seq || last_pos <= member.joined_pos + later_messages) return std::nullopt;
    const InboxSearch search = run(member.user, std::max(member.joined_pos, user.floor.pos), last_pos - later_messages);
    const bool may_have_expired =
        user.floor.pos > member.joined_pos || (member.place && member.place->start_seq < message_.seq);
    if (!search.pos() && !search.gave_up() && !may_have_expired) return std::nullopt;
    const bool delivered = member.delivered_seq >= message_.seq || acknowledged(user, search);
    return begin(member.user, search).boolean("delivered", delivered).boolean("read", has_read(member)).take();
  }

  /// Looks at the whole inbox, since nothing records when someone was a member before.
  std::optional<std::string> of_anyone(const std::string& id) {
    const Member* member = state_.member(chat_, id);
    if (auto described = member != nullptr ? of_member(*member) : std::nullopt) return described;
    if (!state_.find<Link>(id, chat_.key)) return std::nullopt;
    const User& user = state_.user(id);
    const std::uint64_t last_pos = member != nullptr ? member->joined_pos : user.head.pos;
    const InboxSearch search = run(id, user.floor.pos, last_pos);
    const bool may_have_expired = user.floor.at >= message_.at;
    if (!search.pos() && !search.gave_up() && !may_have_expired) return std::nullopt;
    ObjectWriter out = begin(id, search);
    return out.boolean("delivered", acknowledged(user, search)).boolean("read", false).flag("left", true).take();
  }

 private:
  InboxSearch run(const std::string& user, std::uint64_t after_pos, std::uint64_t last_pos) {
    InboxSearch search(state_.committed(),
                       {state_.user(user), name_of(chat_.key, user).str(), message_.seq, message_.at}, after_pos,
                       last_pos);
    reads_ += search.reads();
    return search;
  }

  [[nodiscard]] ObjectWriter begin(const std::string& user, const InboxSearch& search) const {
    ObjectWriter out;
    out.string("user", user);
    if (const auto pos = search.pos()) {
      out.integer("pos", *pos);
    } else {
      out.flag(search.gave_up() ? "unlocated" : "expired", true);
    }
    times_.write(out, user);
    return out;
  }

  static bool acknowledged(const User& user, const InboxSearch& search) {
    return user.acked_pos >= search.pos().value_or(UINT64_MAX);
  }

  [[nodiscard]] bool has_read(const Member& member) const { return member.read_seq >= message_.seq; }

  State& state_;
  ChatState& chat_;
  const Message& message_;
  ReceiptTimes times_;
  std::uint64_t reads_ = 0;
};

void write_recipients(ObjectWriter& out, const Context& context, const Trace& query, ChatState& chat,
                      const Message& message) {
  Tracer tracer(context.state, chat, message,
                query.times ? ReceiptTimes(context.state, chat, message) : ReceiptTimes());
  ArrayWriter page;
  if (query.only) {
    const auto item = *query.only == query.from ? std::nullopt : tracer.of_anyone(*query.only);
    if (item) page.add(*item);
    out.json("recipients", page.take());
    return;
  }
  const std::string* last_user = &query.after_user;
  const std::vector<Member> members =
      members_after(context.state.committed(), chat.key, query.after_user, members_per_trace + 1);
  for (const Member& member : members) {
    const bool is_last_read = members.size() > members_per_trace && &member == &members.back();
    if (member.user == query.from && !is_last_read) continue;
    if (is_last_read || page.count() == query.limit || tracer.reads() >= reads_per_trace ||
        page.bytes() + trace_frame_bytes > context.policy.limits.page_bytes) {
      out.string("next", *last_user);
      break;
    }
    if (const auto item = tracer.of_member(member)) page.add(*item);
    last_user = &member.user;
  }
  out.json("recipients", page.take());
}

}  // namespace

// It reads a bounded part of the store, and ends the page early rather than read more.
Outcome apply(const Context& context, const Trace& query) {
  if (!context.actor.admin)
    return Error{ErrorCode::forbidden, "`trace` needs an admin or a support token, and takes no `as`"};
  const auto sent = find_send(context.state, query.from, context.id);
  if (!sent) return sent.error();
  ObjectWriter out;
  out.string("chat", sent->chat.str()).integer("seq", sent->seq).integer("at", sent->at);
  ChatState& chat = context.state.chat(key_of(sent->chat, query.from));
  const std::optional<Message> message = find_sent_message(context.state, chat, sent->seq, query.from, context.id);
  if (!message) return out.flag("deleted", true).json("recipients", "[]").take_fields();
  out.flag("recalled", message->recalled);
  write_recipients(out, context, query, chat, *message);
  return out.take_fields();
}

}  // namespace bida::chat
