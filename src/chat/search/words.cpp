#include "chat/search/words.hpp"

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "chat/search/utf8.hpp"
#include "protocol/error.hpp"
#include "protocol/limits.hpp"
#include "store/values.hpp"

namespace bida::chat {
namespace {

/// Sorting a long row of combining marks takes quadratic time, so text is normalized in pieces of up to twice this.
constexpr std::size_t normalized_at_once_bytes = 256;
/// A few ligatures grow elevenfold. No other text of a message's size comes near this.
constexpr std::size_t most_folded_bytes = 256 * protocol::kib;
constexpr UChar32 ascii_end = 0x80;
constexpr UChar32 arabic_tatweel = 0x640;

/// Letters that readers take for accented ones, although Unicode does not take them apart.
constexpr auto plain_letters = std::to_array<std::pair<UChar32, std::string_view>>(
    {{U'ø', "o"}, {U'ł', "l"}, {U'đ', "d"}, {U'ħ', "h"}, {U'ı', "i"}, {U'æ', "ae"}, {U'œ', "oe"}});

enum class CharacterKind : std::uint8_t {
  separator,
  mark,
  accentable,  ///< of a word; the marks after it are accents, which users may leave out
  letter,      ///< of a word in a script whose marks are vowels
  unspaced,
};

const icu::Normalizer2& normalizer(const icu::Normalizer2* (*instance)(UErrorCode&)) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* found = instance(status);
  protocol::invariant(found != nullptr, "ICU has its normalization data");
  return *found;
}

CharacterKind kind_of(UChar32 character) {
  using enum CharacterKind;
  if (character < ascii_end) return u_isalnum(character) != 0 ? accentable : separator;
  const auto category = U_GET_GC_MASK(character);
  if ((category & U_GC_M_MASK) != 0) return mark;
  if ((category & (U_GC_L_MASK | U_GC_N_MASK)) == 0) {
    const bool is_emoji = u_hasBinaryProperty(character, UCHAR_EXTENDED_PICTOGRAPHIC) != 0 ||
                          u_hasBinaryProperty(character, UCHAR_REGIONAL_INDICATOR) != 0;
    return is_emoji ? unspaced : separator;
  }
  UErrorCode status = U_ZERO_ERROR;
  switch (uscript_getScript(character, &status)) {
    case USCRIPT_LATIN:
    case USCRIPT_GREEK:
    case USCRIPT_CYRILLIC:
    case USCRIPT_ARABIC:
    case USCRIPT_HEBREW:
      return accentable;
    case USCRIPT_HAN:
    case USCRIPT_HIRAGANA:
    case USCRIPT_KATAKANA:
    case USCRIPT_HANGUL:
    case USCRIPT_BOPOMOFO:
    case USCRIPT_THAI:
    case USCRIPT_LAO:
    case USCRIPT_KHMER:
    case USCRIPT_MYANMAR:
      return unspaced;
    default:
      // Such as ー, which both kinds of kana use.
      const bool is_shared =
          uscript_hasScript(character, USCRIPT_KATAKANA) != 0 || uscript_hasScript(character, USCRIPT_HAN) != 0;
      return is_shared ? unspaced : letter;
  }
}

/// Takes normalized text, and appends its words to folded text.
class WordWriter {
 public:
  explicit WordWriter(std::string& out) : out_(out) {}

  void write(std::string_view normalized) {
    while (!normalized.empty()) {
      const auto [character, bytes] = take_character(normalized);
      if (character != arabic_tatweel) write(character, bytes);
    }
  }

  void end_word() {
    if (last_ != CharacterKind::separator) out_ += ' ';
    last_ = CharacterKind::separator;
  }

 private:
  void write(UChar32 character, std::string_view bytes) {
    using enum CharacterKind;
    const CharacterKind kind = kind_of(character);
    if (kind == mark) {
      if (last_ == letter || last_ == unspaced) out_ += bytes;
      return;
    }
    if (kind == separator || (kind == unspaced) != (last_ == unspaced)) end_word();
    if (kind == separator) return;
    if (out_.empty()) out_ += ' ';
    last_ = kind;
    if (kind == accentable && character >= ascii_end) return write_without_accents(character);
    out_ += bytes;
  }

  void write_without_accents(UChar32 character) {
    icu::UnicodeString parts;
    if (normalizer(icu::Normalizer2::getNFDInstance).getDecomposition(character, parts) != 0) {
      character = parts.char32At(0);
    }
    const auto* plain = std::ranges::find(plain_letters, character, &std::pair<UChar32, std::string_view>::first);
    if (plain != plain_letters.end()) {
      out_ += plain->second;
    } else {
      icu::UnicodeString(character).toUTF8String(out_);
    }
  }

  std::string& out_;
  CharacterKind last_ = CharacterKind::separator;
};

/// How much of `text` to normalize next. It ends between two characters that do not combine, if there are any such.
std::size_t size_of_piece(const icu::Normalizer2& form, std::string_view text) {
  if (text.size() <= normalized_at_once_bytes) return text.size();
  std::string_view rest = text.substr(start_of_character(text, normalized_at_once_bytes));
  while (!rest.empty()) {
    const std::size_t size = text.size() - rest.size();
    if (form.hasBoundaryBefore(take_character(rest).code) != 0 || size >= 2 * normalized_at_once_bytes) return size;
  }
  return text.size();
}

/// The size of the quotation mark that `text` starts with, or 0.
std::size_t size_of_quote(std::string_view text) {
  for (const std::string_view quote : {"\"", "“", "”", "„", "＂"}) {
    if (text.starts_with(quote)) return quote.size();
  }
  return 0;
}

}  // namespace

std::string fold(std::string_view text) {
  const icu::Normalizer2& form = normalizer(icu::Normalizer2::getNFKCCasefoldInstance);
  std::string folded;
  WordWriter words(folded);
  std::string normalized;
  while (!text.empty() && folded.size() < most_folded_bytes) {
    const std::size_t size = size_of_piece(form, text);
    normalized.clear();
    icu::StringByteSink<std::string> sink(&normalized);
    UErrorCode status = U_ZERO_ERROR;
    form.normalizeUTF8(0, {text.data(), static_cast<std::int32_t>(size)}, sink, nullptr, status);
    words.write(normalized);
    text.remove_prefix(size);
  }
  words.end_word();
  return folded;
}

// Each part begins and ends with a space, and a phrase never holds two in a row.
std::string fold_message(std::string_view message_json) {
  const protocol::Json message = store::parse_stored_json(message_json);
  std::string folded = fold(message["text"].string());
  for (const protocol::Json& file : message["files"].items()) folded += fold(file["name"].string());
  return folded;
}

bool is_run(std::string_view word) {
  return kind_of(take_character(word).code) == CharacterKind::unspaced;
}

bool holds(std::string_view text, std::string_view part) {
  return ::memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
}

SearchText::SearchText(std::string_view typed) {
  struct Term {
    std::string words;
    bool is_closed_phrase = false;
  };
  std::vector<Term> terms;
  for (bool is_quoted = false; !typed.empty(); is_quoted = !is_quoted) {
    std::size_t size = 0;
    while (size < typed.size() && size_of_quote(typed.substr(size)) == 0) ++size;
    const std::string folded = fold(typed.substr(0, size));
    if (!is_quoted) {
      for_each_word(folded, [&](std::string_view word) { terms.push_back({std::string(word)}); });
    } else if (!folded.empty()) {
      terms.push_back({folded.substr(1, folded.size() - 2), size < typed.size()});
    }
    typed.remove_prefix(size + size_of_quote(typed.substr(size)));
  }
  for (const Term& term : terms) add(term.words, &term == &terms.back() && !term.is_closed_phrase);
  std::ranges::stable_sort(parts_, std::greater(), &std::string::size);
}

void SearchText::add(std::string_view words, bool is_prefix) {
  const std::string_view last_word = words.substr(words.rfind(' ') + 1);
  std::string part = protocol::joined(is_run(words) ? "" : " ", words, is_prefix || is_run(last_word) ? "" : " ");
  if (std::ranges::count(parts_, part) == 0) parts_.push_back(std::move(part));
}

bool SearchText::matches(std::string_view folded) const {
  return !parts_.empty() && std::ranges::all_of(parts_, [&](const std::string& part) { return holds(folded, part); });
}

}  // namespace bida::chat
