#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "chat/chats/membership.hpp"
#include "chat/inbox/fan_out.hpp"
#include "chat/messages/messages.hpp"
#include "chat/people/blocks.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

/// Keeps one user from using up a message's reactions for everyone.
constexpr std::ptrdiff_t reactions_per_user = 20;

/// Tags are invisible too, but they tell one region's flag from another's.
bool is_blank(UChar32 character) {
  if (ublock_getCode(character) == UBLOCK_TAGS) return false;
  return u_hasBinaryProperty(character, UCHAR_WHITE_SPACE) != 0 ||
         u_hasBinaryProperty(character, UCHAR_DEFAULT_IGNORABLE_CODE_POINT) != 0;
}

/// Equal for reactions that people see as the same. Keyboards differ in whether they add a variation selector or a
/// space to an emoji, and in whether an accented letter is one character or two. Inside a reaction, a joiner shows.
icu::UnicodeString appearance_of(const std::string& emoji) {
  icu::UnicodeString text = icu::UnicodeString::fromUTF8(emoji);
  text.findAndReplace(u'\uFE0E', u"").findAndReplace(u'\uFE0F', u"");
  while (text.length() > 0 && is_blank(text.char32At(0))) text.remove(0, text.moveIndex32(0, 1));
  while (text.length() > 0 && is_blank(text.char32At(text.length() - 1))) {
    text.truncate(text.moveIndex32(text.length(), -1));
  }
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* nfc = icu::Normalizer2::getNFCInstance(status);
  invariant(nfc != nullptr, "ICU has NFC");
  return nfc->normalize(text, status);
}

/// The message's reactions that look like `emoji`, oldest first.
std::vector<Reaction> reactions_like(const Message& message, const std::string& emoji) {
  const icu::UnicodeString wanted = appearance_of(emoji);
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
  if (!context.actor.admin && has_blocked(context.state, message.from.str(), context.actor.user)) {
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
  tell_viewers(state, *target.access.chat, target.message.seq, {"reacted", fields.boolean("on", on).take_fields()});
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
    if (access.member == nullptr) note_outside_author(context.state, *access.chat, user);
  } else {
    for (const Reaction& reaction : alike) {
      if (reaction.user != user) continue;
      std::erase(message.reactions, reaction);
      announce_reaction(context.state, *target, reaction, false);
    }
  }
  context.state.change_message(*access.chat, std::move(message));
  return done();
}

}  // namespace bida::chat
