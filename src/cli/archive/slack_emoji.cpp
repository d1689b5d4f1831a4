#include "cli/archive/slack_emoji.hpp"

#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <map>

#include "cli/text.hpp"

namespace bida::cli::archive {
namespace {

/// The common emoji whose names in Slack are not their Unicode names, as pairs of words.
constexpr std::string_view slack_aliases =
    "+1 👍 thumbsup 👍 -1 👎 thumbsdown 👎 100 💯 angry 😠 arrow_down ⬇ arrow_left ⬅ arrow_right ➡ "
    "arrow_up ⬆ astonished 😲 beer 🍺 beers 🍻 birthday 🎂 blush 😊 boom 💥 bow 🙇 bulb 💡 "
    "cake 🍰 champagne 🍾 checkered_flag 🏁 clap 👏 coffee ☕ cold_sweat 😰 confounded 😖 confused 😕 "
    "cool 🆒 crossed_fingers 🤞 cry 😢 dancer 💃 dart 🎯 disappointed 😞 exclamation ❗ "
    "exploding_head 🤯 expressionless 😑 facepalm 🤦 facepunch 👊 fearful 😨 fist ✊ flushed 😳 "
    "gift 🎁 grimacing 😬 grin 😁 grinning 😀 hand ✋ hankey 💩 heart ❤ heart_eyes 😍 hugs 🤗 "
    "hushed 😯 innocent 😇 joy 😂 kissing_heart 😘 laughing 😆 link 🔗 mag 🔍 mask 😷 mega 📣 "
    "moneybag 💰 muscle 💪 new 🆕 ok 🆗 ok_hand 👌 open_mouth 😮 partying_face 🥳 pensive 😔 "
    "pizza 🍕 pleading_face 🥺 point_down 👇 point_left 👈 point_right 👉 point_up ☝ point_up_2 👆 "
    "poop 💩 pray 🙏 punch 👊 question ❓ rage 😡 raised_hands 🙌 raising_hand 🙋 red_circle 🔴 "
    "relaxed ☺ relieved 😌 rotating_light 🚨 scream 😱 see_no_evil 🙈 simple_smile 🙂 sleeping 😴 "
    "smile 😄 smiley 😃 smirk 😏 sob 😭 star ⭐ star-struck 🤩 star2 🌟 stuck_out_tongue 😛 "
    "stuck_out_tongue_winking_eye 😜 sunglasses 😎 sunny ☀ sweat 😓 sweat_smile 😅 tada 🎉 "
    "the_horns 🤘 thinking 🤔 triumph 😤 unamused 😒 v ✌ warning ⚠ wave 👋 weary 😩 "
    "white_check_mark ✅ wink 😉 worried 😟 x ❌ yum 😋 zany_face 🤪 zap ⚡ zzz 💤";

using EmojiNames = std::map<std::string, UChar32, std::less<>>;

EmojiNames emoji_names() {
  constexpr UChar32 first_emoji = 0x203C;
  constexpr UChar32 last_emoji = 0x1FAFF;
  EmojiNames names;
  for (UChar32 emoji = first_emoji; emoji <= last_emoji; ++emoji) {
    if (u_hasBinaryProperty(emoji, UCHAR_EMOJI) == 0) continue;
    std::array<char, 128> buffer{};
    UErrorCode status = U_ZERO_ERROR;
    u_charName(emoji, U_UNICODE_CHAR_NAME, buffer.data(), buffer.size() - 1, &status);
    std::string name = lowercase(buffer.data());
    std::ranges::replace(name, ' ', '_');
    std::ranges::replace(name, '-', '_');
    names[name] = emoji;
  }
  for (std::string_view rest = slack_aliases; !rest.empty();) {
    const std::string name(take_until(rest, ' '));
    names[name] = icu::UnicodeString::fromUTF8(std::string(take_until(rest, ' '))).char32At(0);
  }
  return names;
}

}  // namespace

std::optional<std::string> slack_emoji(std::string_view name) {
  constexpr std::string_view tone_mark = "::skin-tone-";
  constexpr UChar32 lightest_tone = 0x1F3FB;  // Slack counts from 2.
  constexpr UChar32 emoji_style = 0xFE0F;
  static const EmojiNames names = emoji_names();

  const std::size_t tone_at = name.find(tone_mark);
  const auto found = names.find(name.substr(0, tone_at));
  if (found == names.end()) return std::nullopt;
  icu::UnicodeString emoji(found->second);
  if (tone_at != std::string_view::npos && name.back() >= '2' && name.back() <= '6') {
    emoji.append(lightest_tone + (name.back() - '2'));
  } else if (u_hasBinaryProperty(found->second, UCHAR_EMOJI_PRESENTATION) == 0) {
    emoji.append(emoji_style);
  }
  std::string text;
  emoji.toUTF8String(text);
  return text;
}

}  // namespace bida::cli::archive
