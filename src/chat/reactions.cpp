#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>

#include <algorithm>

#include "chat/fan_out.hpp"
#include "chat/rules.hpp"

namespace bida::chat {

using namespace model;
using namespace protocol;

namespace {

/// Keeps one user from using up a message's reactions for everyone.
constexpr std::ptrdiff_t reactions_per_user = 20;

/// Equal for reactions that people see as the same. Keyboards differ in whether they add a variation selector to an
/// emoji, and in whether an accented letter is one character or two.
std::string appearance_of(std::string emoji) {
  for (const std::string_view selector : {"\uFE0E", "\uFE0F"}) {
    for (std::size_t at = 0; (at = emoji.find(selector, at)) != std::string::npos;) emoji.erase(at, selector.size());
  }
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* nfc = icu::Normalizer2::getNFCInstance(status);
  invariant(nfc != nullptr, "ICU has NFC");
  std::string composed;
  icu::StringByteSink sink(&composed);
  nfc->normalizeUTF8(0, emoji, sink, nullptr, status);
  return composed;
}

/// The message's reactions that look like `emoji`, oldest first.
std::vector<Reaction> reactions_like(const Message& message, const std::string& emoji) {
  const std::string wanted = appearance_of(emoji);
  std::map<std::string_view, bool> alike_by_spelling;
  std::vector<Reaction> alike;
  for (const Reaction& reaction : message.reactions) {
    const auto [spelling, fresh] = alike_by_spelling.try_emplace(reaction.emoji);
    if (fresh) spelling->second = appearance_of(reaction.emoji) == wanted;
    if (spelling->second) alike.push_back(reaction);
  }
  return alike;
}

std::optional<Error> check_new_reaction(const Context& context, const Message& message) {
  if (!context.actor.admin && context.state.blocks(message.from.str(), context.actor.user)) {
    return Error{ErrorCode::forbidden, "that message's author has blocked you"};
  }
  const std::uint64_t limit = context.policy.limits.reactions;
  if (message.reactions.size() >= limit) return over_limit("reactions to one message", limit);
  const auto own = std::ranges::count(message.reactions, context.actor.user, &Reaction::user);
  if (own >= reactions_per_user) return over_limit("reactions by one user to one message", reactions_per_user);
  return std::nullopt;
}

void announce_reaction(State& state, const Target& target, const Reaction& reaction, bool on) {
  ObjectWriter fields;
  fields.integer("seq", target.message.seq).string("from", reaction.user).string("emoji", reaction.emoji);
  tell_viewers(state, *target.access.chat, target.message.seq,
               {EventType::reacted, fields.boolean("on", on).take_fields()});
}

}  // namespace

// Stored spellings never change, and events carry them, so a device needs only to compare bytes. A new reaction takes
// the spelling that the message already has.
Outcome apply(const Context& context, const React& react) {
  auto target = target_of(context, react.chat, react.message);
  if (!target) return target.error();
  auto& [access, message] = *target;
  const std::string& user = context.actor.user;
  const std::vector<Reaction> alike = reactions_like(message, react.emoji);
  const bool has_reacted = std::ranges::count(alike, user, &Reaction::user) > 0;
  if (has_reacted == react.on) return done();

  if (react.on) {
    if (auto refusal = check_new_reaction(context, message)) return *refusal;
    message.reactions.push_back({alike.empty() ? react.emoji : alike.front().emoji, user});
    announce_reaction(context.state, *target, message.reactions.back(), true);
    if (access.member == nullptr) note_author(context, access);
  } else {
    for (const Reaction& reaction : alike) {
      if (reaction.user != user) continue;
      std::erase(message.reactions, reaction);
      announce_reaction(context.state, *target, reaction, false);
    }
  }
  State::change_message(*access.chat, std::move(message));
  return done();
}

}  // namespace bida::chat
