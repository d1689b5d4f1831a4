#include "cli/chat/names.hpp"

#include <fmt/format.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>
#include <unicode/uscript.h>
#include <unicode/uspoof.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

namespace bida::cli {
namespace {

/// A line is printed with ids alone rather than wait longer for names.
constexpr std::chrono::seconds names_wait{2};
constexpr std::size_t most_names_listed = 12;
constexpr std::size_t most_names_loaded = 1000;
constexpr std::size_t most_names_remembered = 20'000;

struct Look {
  std::string
      letters;  // Without case, accents, spaces, punctuation or invisible characters, and with look-alikes as one.
  bool mixes_alphabets = false;
};

/// Texts that Unicode lists as confusable have the same skeleton.
icu::UnicodeString skeleton_of(const icu::UnicodeString& text) {
  UErrorCode status = U_ZERO_ERROR;
  static const icu::LocalUSpoofCheckerPointer checker(uspoof_open(&status));
  icu::UnicodeString skeleton;
  uspoof_getSkeletonUnicodeString(checker.getAlias(), 0, text, skeleton, &status);
  return U_SUCCESS(status) != 0 ? skeleton : text;
}

icu::UnicodeString letters_of(const icu::UnicodeString& text) {
  icu::UnicodeString letters;
  for (std::int32_t at = 0; at < text.length(); at = text.moveIndex32(at, 1)) {
    const UChar32 c = text.char32At(at);
    if (u_isalnum(c) != 0 && u_hasBinaryProperty(c, UCHAR_DEFAULT_IGNORABLE_CODE_POINT) == 0) letters.append(c);
  }
  return letters;
}

// Latin, Greek and Cyrillic have many letters that look the same, so a name that mixes them may be an imitation.
Look look_of(const std::string& name) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* decomposer = icu::Normalizer2::getNFKDInstance(status);
  if (decomposer == nullptr) return {.letters = name, .mixes_alphabets = true};
  const icu::UnicodeString plain = decomposer->normalize(icu::UnicodeString::fromUTF8(name), status);
  const icu::UnicodeString letters = letters_of(plain);
  std::set<UScriptCode> alphabets;
  for (std::int32_t at = 0; at < letters.length(); at = letters.moveIndex32(at, 1)) {
    const UScriptCode script = uscript_getScript(letters.char32At(at), &status);
    if (script == USCRIPT_LATIN || script == USCRIPT_GREEK || script == USCRIPT_CYRILLIC) alphabets.insert(script);
  }
  Look look{.letters = "", .mixes_alphabets = alphabets.size() > 1};
  // A letter has other look-alikes in each case.
  letters_of(skeleton_of(skeleton_of(plain).foldCase())).toUTF8String(look.letters);
  // The skeleton has made an "l" of each "I", which must still match its own lower case.
  std::ranges::replace(look.letters, 'i', 'l');
  return look;
}

std::string in_quotes(const std::string& name) {
  std::ostringstream out;
  out << std::quoted(name);
  return out.str();
}

}  // namespace

std::string shown_id(const std::string& id) {
  static const icu::UnicodeString quote = skeleton_of(u"\"");
  const icu::UnicodeString text = icu::UnicodeString::fromUTF8(id);
  if (skeleton_of(text).indexOf(quote) < 0) return id;
  std::string shown;
  for (std::int32_t at = 0; at < text.length(); at = text.moveIndex32(at, 1)) {
    const icu::UnicodeString character(text.char32At(at));
    // The skeleton of a double quote is two single ones, and those can pass for it too.
    if (text.char32At(at) == u'\\' || skeleton_of(character).indexOf(quote.charAt(0)) >= 0) shown += '\\';
    character.toUTF8String(shown);
  }
  return shown;
}

// A user whom the server has left out may have become known by the message that is about to be shown.
void Names::load(const std::vector<std::string>& users) {
  if (asked_.size() + bearers_.size() > most_names_remembered) {
    asked_.clear();
    bearers_.clear();
    introduced_.clear();
  }
  std::vector<std::string> lacking;
  for (const std::string& user : users) {
    if (lacking.size() == most_names_loaded) break;
    if (asked_.insert(user).second || !client_.profile(user).value()) lacking.push_back(user);
  }
  if (lacking.empty() || client_.connection().phase != Connection::Phase::online) return;
  client_.load_profiles(lacking, {.timeout = names_wait, .stop = stop_});
}

std::string Names::name_of(const std::string& user) {
  if (user.empty()) return "";
  if (!asked_.contains(user)) load({user});
  std::string name = client_.profile(user).value().value_or(Profile{}).name;
  if (!name.empty()) bearers_[look_of(name).letters].insert(user);
  return name;
}

std::string Names::suffix(const std::string& user) {
  const std::string name = name_of(user);
  return name.empty() ? "" : " " + in_quotes(name);
}

std::string Names::label(const std::string& user) {
  const std::string name = name_of(user);
  if (name.empty()) return shown_id(user);
  const auto shown = introduced_.find(user);
  const Look look = look_of(name);
  const bool is_distinct = !look.mixes_alphabets && bearers_[look.letters].size() == 1;
  const bool stands_alone = is_distinct && shown != introduced_.end() && shown->second == name;
  return stands_alone ? in_quotes(name) : shown_id(user) + " " + in_quotes(name);
}

std::string Names::introduce(const std::string& user) {
  std::string text = label(user);
  if (text != shown_id(user)) introduced_[user] = name_of(user);
  return text;
}

std::string Names::list(const std::vector<std::string>& users, std::size_t in_all) {
  in_all = std::max(in_all, users.size());
  std::vector<std::string> listed(users.data(), users.data() + std::min(users.size(), most_names_listed));
  if (std::ranges::any_of(listed, [this](const std::string& user) { return !asked_.contains(user); })) load(listed);
  for (std::string& user : listed) user = label(user);
  const std::string text = fmt::to_string(fmt::join(listed, ", "));
  return listed.size() == in_all ? text : fmt::format("{} and {} more", text, in_all - listed.size());
}

}  // namespace bida::cli
