#include "chat/streams/streams.hpp"

#include "chat/inbox/fan_out.hpp"
#include "chat/messages/messages.hpp"
#include "chat/webhooks/record.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

/// A piece may have come up to a renewal's time after `heard_at`.
std::uint64_t timeout_of(const Policy& policy, const Message& message) {
  return message.heard_at + stream_renewal_ms(policy.limits) + policy.limits.stream_timeout_ms;
}

bool is_streaming(const Message& message) {
  return message.streaming == Streaming::open && !message.recalled;
}

/// Nothing if it has ended, or has been erased with its chat.
std::optional<Message> find_open_stream(State& state, const ChatState& chat, StreamId stream) {
  if (!chat.record || chat.record->number != stream.chat_number) return std::nullopt;
  std::vector<Message> found = state.messages(chat, stream.seq, stream.seq);
  if (found.empty() || !is_streaming(found.front())) return std::nullopt;
  return std::move(found.front());
}

OpenStream open_stream_of(const ChatState& chat, const Message& message) {
  return {{chat.record->number, message.seq}, chat.key, message.from.str(), message.heard_at};
}

void interrupt(State& state, const Policy& policy, ChatState& chat, Message message) {
  const std::string set =
      update_fields(ObjectWriter().json("streaming", "null").flag("interrupted", true), message.seq);
  tell_viewers(state, chat, message.seq, {"updated", set});
  const std::string author = message.from.str();
  record_change(state, policy, HookType::interrupted, chat, author,
                ObjectWriter().integer("seq", message.seq).string("from", author).take_fields());
  note_stream_ended(state, chat, message);
  message.streaming = Streaming::timed_out;
  state.change_message(chat, std::move(message));
}

}  // namespace

void open_stream(State& state, const Policy& policy, const ChatState& chat, Message& message) {
  message.streaming = Streaming::open;
  message.heard_at = state.now_ms();
  state.put("", StreamCheck{timeout_of(policy, message), {chat.record->number, message.seq}, chat.key});
}

void note_stream_ended(State& state, const ChatState& chat, const Message& message) {
  if (is_streaming(message)) state.news().ended_streams.push_back({chat.record->number, message.seq});
}

bool may_follow(State& state, const Actor& actor, const ChatName& chat, StreamId stream) {
  const auto access = enter(state, actor, chat);
  return access && stream.seq >= access->first_seq() && find_open_stream(state, *access->chat, stream);
}

void renew_stream(State& state, const ChatKey& chat, StreamId stream) {
  ChatState& found = state.chat(chat);
  std::optional<Message> message = find_open_stream(state, found, stream);
  if (!message || message->heard_at >= state.now_ms()) return;
  message->heard_at = state.now_ms();
  state.change_message(found, std::move(*message));
}

std::optional<std::uint64_t> check_stream(State& state, const Policy& policy, const StreamCheck& check) {
  state.erase("", check);
  ChatState& chat = state.chat(check.chat);
  std::optional<Message> message = find_open_stream(state, chat, check.stream);
  if (!message) return std::nullopt;
  const std::uint64_t due_at = timeout_of(policy, *message);
  if (due_at <= state.now_ms()) {
    interrupt(state, policy, chat, std::move(*message));
    return std::nullopt;
  }
  state.put("", StreamCheck{due_at, check.stream, check.chat});
  return due_at;
}

Outcome apply(const Context& context, const Stream& piece) {
  const auto target = own_message(context, piece.chat, piece.message);
  if (!target) return target.error();
  if (!is_streaming(target->message)) return Error{ErrorCode::conflict, "that message is not streaming"};
  context.findings->stream = open_stream_of(*target->access.chat, target->message);
  return done();
}

Outcome apply(const Context& context, const StreamFollow& follow) {
  const auto access = enter(context.state, context.actor, follow.chat);
  if (!access) return access.error();
  const auto message = find_message(context.state, *access, follow.message);
  if (!message) return message.error();
  if (is_streaming(*message)) context.findings->stream = open_stream_of(*access->chat, *message);
  return ObjectWriter().boolean("streaming", is_streaming(*message)).take_fields();
}

}  // namespace bida::chat
