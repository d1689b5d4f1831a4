#include "chat/webhooks/record.hpp"

namespace bida::chat {

namespace {

HookType hook_type_of(EventType type) {
  if (type == "message") return HookType::created;
  if (type == "edited") return HookType::edited;
  return type == "recalled" ? HookType::recalled : HookType::members;
}

}  // namespace

void record_hooks(State& state, const Policy& policy, const ChatState& chat, const std::string& user,
                  const Event& event, std::uint64_t seq) {
  if (!policy.hooks.any()) return;
  Hook hook{.type = hook_type_of(event.type),
            .at = state.now_ms(),
            .chat = chat.key,
            .chat_number = chat.record->number,
            .seq = seq,
            .user = user,
            .fields = event.fields,
            .body = event.body};
  if (policy.hooks.has(hook.type)) state.enqueue(owner_of(hook.key.queue), hook);
  if (hook.type != HookType::created || !policy.hooks.has(HookType::unread)) return;
  hook.type = HookType::unread;
  hook.key = {HookQueue::reminders, hook.at};
  state.enqueue(owner_of(hook.key.queue), hook);
}

}  // namespace bida::chat
