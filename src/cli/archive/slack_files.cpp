#include "cli/archive/slack_files.hpp"

#include <fmt/format.h>
#include <unicode/normalizer2.h>
#include <zip.h>

#include <charconv>

#include "cli/text.hpp"
#include "files/file.hpp"
#include "protocol/limits.hpp"

namespace bida::cli::archive {
namespace {

/// A file is read whole. This is room for the `users.json` of over 100,000 people.
constexpr std::uint64_t largest_slack_file_bytes = 256 * protocol::mib;
/// A parsed value takes over 100 bytes, however short its text is. This is room for the members of any channel.
constexpr std::size_t most_slack_entry_values = 250'000;
constexpr std::size_t largest_slack_entry_bytes = 16 * protocol::mib;

Error unreadable_file(std::string cause) {
  return {"invalid", std::move(cause)};
}

Error overlarge_file() {
  return unreadable_file(fmt::format("larger than {} MiB", largest_slack_file_bytes / protocol::mib));
}

bool is_day_file(std::string_view name) {
  constexpr std::string_view pattern = "0000-00-00.json";
  return std::ranges::equal(name, pattern,
                            [](char c, char wanted) { return wanted == '0' ? c >= '0' && c <= '9' : c == wanted; });
}

/// The UTF-16 unit that a `\uXXXX` at `offset` stands for, or 0.
unsigned escaped_unit(std::string_view text, std::size_t offset) {
  const std::string_view escape = text.substr(std::min(offset, text.size()), 6);
  unsigned unit = 0;
  if (escape.size() == 6 && escape.starts_with("\\u")) std::from_chars(escape.begin() + 2, escape.end(), unit, 16);
  return unit;
}

/// Slack cuts long texts, such as a link's preview, in the middle of an emoji.
void replace_lone_surrogates(std::string& text) {
  for (std::size_t offset = text.find('\\'); offset != std::string::npos; offset = text.find('\\', offset + 2)) {
    const unsigned unit = escaped_unit(text, offset);
    if (U16_IS_LEAD(unit) && U16_IS_TRAIL(escaped_unit(text, offset + 6))) {
      offset += 6;
    } else if (U16_IS_SURROGATE(unit)) {
      text.replace(offset, 6, "\\ufffd");
    }
  }
}

struct EntryExtent {
  std::size_t bytes = 0;
  std::size_t values = 0;
};

/// Measures up to the comma or bracket that ends an array's entry, or else to the end of `text`.
EntryExtent measure_entry(std::string_view text) {
  std::size_t values = 0;
  std::size_t depth = 0;
  bool is_in_string = false;
  for (std::size_t offset = 0; offset < text.size(); ++offset) {
    const char c = text[offset];
    if (c == '"') {
      is_in_string = !is_in_string;
    } else if (is_in_string) {
      if (c == '\\') ++offset;
    } else if (c == '[' || c == '{') {
      ++depth;
      ++values;
    } else if (c == ',' || c == ']' || c == '}') {
      if (depth == 0) return {offset, values};
      if (c == ',') {
        ++values;
      } else {
        --depth;
      }
    }
  }
  return {text.size(), values};
}

Result<Json> parse_entry(std::string_view text, std::size_t values) {
  if (values > most_slack_entry_values || text.size() > largest_slack_entry_bytes) {
    return unreadable_file(fmt::format("larger than {} values or {} MiB", most_slack_entry_values,
                                       largest_slack_entry_bytes / protocol::mib));
  }
  std::string why;
  std::optional<Json> json = Json::parse(text, &why);
  if (!json) return unreadable_file("not JSON: " + why);
  return *std::move(json);
}

}  // namespace

SlackFiles::SlackFiles(const fs::path& path) {
  if (is_directory(path)) {
    list_folder(path);
  } else {
    list_zip(path);
  }
  drop_outer_folders();
  if (entries_.empty()) {
    throw std::runtime_error(path.string() + " is no Slack export: it has neither users.json nor channels.json");
  }
}

void SlackFiles::list_zip(const fs::path& path) {
  int code = 0;
  zip_t* opened = zip_open(path.c_str(), ZIP_RDONLY, &code);
  if (opened == nullptr) {
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const std::string cause = code == ZIP_ER_NOZIP ? "the zip file is cut off or damaged" : zip_error_strerror(&error);
    zip_error_fini(&error);
    throw std::runtime_error(fmt::format("cannot read {}: {}", path.string(), cause));
  }
  zip_.reset(opened, zip_discard);
  const auto count = static_cast<std::uint64_t>(zip_get_num_entries(opened, 0));
  for (std::uint64_t index = 0; index < count; ++index) {
    // Slack writes names in UTF-8 without saying so, which the guess recognises.
    const char* found = zip_get_name(opened, index, ZIP_FL_ENC_GUESS);
    std::string name = composed(found == nullptr ? "" : found);
    std::ranges::replace(name, '\\', '/');  // As some tools on Windows write it.
    if (name.ends_with(".json")) entries_[name] = {.zip_index = index};
  }
}

void SlackFiles::list_folder(const fs::path& path) {
  constexpr int deepest_level = 2;  // The export's own folder, a channel's, and a day's file.
  for (fs::recursive_directory_iterator entry(path), end; entry != end; ++entry) {
    if (entry.depth() == deepest_level) entry.disable_recursion_pending();
    if (entry->path().extension() != ".json" || !entry->is_regular_file()) continue;
    entries_[composed(entry->path().lexically_relative(path).string())] = {.path = entry->path()};
  }
}

void SlackFiles::drop_outer_folders() {
  std::optional<std::string> root;
  for (const auto& [name, entry] : entries_) {
    const std::string folder = name.substr(0, name.rfind('/') + 1);
    const std::string_view file = std::string_view(name).substr(folder.size());
    const bool is_list = file == "users.json" || file == "org_users.json" || file == "channels.json";
    if (is_list && (!root || folder.size() < root->size())) root = folder;
  }
  std::map<std::string, Entry> within;
  for (auto& [name, entry] : entries_) {
    if (root && name.starts_with(*root)) within[name.substr(root->size())] = std::move(entry);
  }
  entries_ = std::move(within);
}

Result<std::string> SlackFiles::read(const std::string& name) const {
  const Entry& entry = entries_.at(name);
  if (!zip_) {
    if (file_size(entry.path) > largest_slack_file_bytes) return overlarge_file();
    return files::read_file(entry.path);
  }
  zip_stat_t facts;
  const bool is_known = zip_stat_index(zip_.get(), entry.zip_index, 0, &facts) == 0;
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(zip_.get(), entry.zip_index, 0),
                                                               zip_fclose);
  if (!is_known || !file) return unreadable_file(zip_strerror(zip_.get()));
  if (facts.size > largest_slack_file_bytes) return overlarge_file();
  std::string text(facts.size, '\0');
  // libzip verifies the checksum when a read meets the end.
  char beyond = 0;
  const bool is_whole = zip_fread(file.get(), text.data(), text.size()) == static_cast<zip_int64_t>(text.size()) &&
                        zip_fread(file.get(), &beyond, 1) == 0;
  if (!is_whole) return unreadable_file(fmt::format("damaged in the zip file ({})", zip_file_strerror(file.get())));
  return text;
}

std::map<std::string, std::vector<std::string>> SlackFiles::days_by_folder() const {
  std::map<std::string, std::vector<std::string>> days;
  for (const auto& [name, entry] : entries_) {
    const std::size_t slash = name.rfind('/');
    if (slash != std::string::npos && is_day_file(name.substr(slash + 1))) days[name.substr(0, slash)].push_back(name);
  }
  return days;
}

std::string composed(std::string_view name) {
  UErrorCode status = U_ZERO_ERROR;
  std::string result;
  icu::StringByteSink<std::string> sink(&result);
  const icu::Normalizer2* nfc = icu::Normalizer2::getNFCInstance(status);
  if (nfc != nullptr)
    nfc->normalizeUTF8(0, {name.data(), static_cast<std::int32_t>(name.size())}, sink, nullptr, status);
  return U_SUCCESS(status) != 0 ? result : std::string(name);
}

std::optional<Error> for_each_slack_entry(std::string text, const std::function<void(const Result<Json>&)>& take) {
  replace_lone_surrogates(text);
  std::string_view rest = trim(without_byte_order_mark(text));
  if (!rest.starts_with('[')) return unreadable_file("not a JSON array");
  if (trim(rest.substr(1)) == "]") return std::nullopt;
  do {
    rest.remove_prefix(1);
    const EntryExtent entry = measure_entry(rest);
    if (entry.bytes == rest.size()) return unreadable_file("not JSON: it is cut off");
    take(parse_entry(rest.substr(0, entry.bytes), entry.values));
    rest.remove_prefix(entry.bytes);
  } while (rest.starts_with(','));
  if (rest != "]") return unreadable_file("not JSON: its brackets do not match");
  return std::nullopt;
}

}  // namespace bida::cli::archive
