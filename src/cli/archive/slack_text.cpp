#include "cli/archive/slack_text.hpp"

#include <fmt/format.h>

#include <array>
#include <cctype>

#include "cli/archive/slack_emoji.hpp"
#include "cli/text.hpp"

namespace bida::cli::archive {
namespace {

/// These three are all that Slack escapes.
std::string without_entities(std::string_view text) {
  static constexpr std::array<std::pair<std::string_view, char>, 3> entities{
      {{"&amp;", '&'}, {"&lt;", '<'}, {"&gt;", '>'}}};
  std::string plain;
  while (!text.empty()) {
    const auto* entity =
        std::ranges::find_if(entities, [&](const auto& known) { return text.starts_with(known.first); });
    plain += entity == entities.end() ? text.front() : entity->second;
    text.remove_prefix(entity == entities.end() ? 1 : entity->first.size());
  }
  return plain;
}

class MarkupReader {
 public:
  MarkupReader(std::string_view markup, const SlackDirectory& directory) : rest_(markup), directory_(directory) {}

  PlainText read() {
    while (!rest_.empty()) {
      if (take_brackets() || take_emoji()) continue;
      const std::string_view plain = rest_.substr(0, rest_.find_first_of("<:`", 1));
      if (plain.starts_with('`')) is_in_code_ = !is_in_code_;
      result_.text += without_entities(plain);
      rest_.remove_prefix(plain.size());
    }
    return std::move(result_);
  }

 private:
  bool take_brackets() {
    const std::size_t end = rest_.starts_with('<') ? rest_.find_first_of("<>", 1) : std::string_view::npos;
    if (end == std::string_view::npos || end == 1 || rest_[end] != '>') return false;
    std::string_view inside = rest_.substr(1, end - 1);
    const std::string target = without_entities(take_until(inside, '|'));
    result_.text += wording_of(target, without_entities(inside));
    rest_.remove_prefix(end + 1);
    return true;
  }

  std::string wording_of(std::string_view target, const std::string& label) {
    const std::string id(target.substr(std::min<std::size_t>(1, target.size())));
    if (target.starts_with('@')) {
      const std::string user = directory_.id_of(id);
      if (!user.empty() && std::ranges::count(result_.mentions, user) == 0) result_.mentions.push_back(user);
      const auto known = directory_.users.find(id);
      if (known != directory_.users.end() && !known->second.name.empty()) return "@" + known->second.name;
      return "@" + (label.empty() ? user : label);
    }
    if (target.starts_with('#')) {
      if (const auto known = directory_.channel_names.find(id); known != directory_.channel_names.end()) {
        return "#" + known->second;
      }
      return "#" + (label.empty() ? id : label);
    }
    // A group of users and a date have their wording in the label.
    if (target.starts_with('!')) return label.empty() || id.find('^') == std::string::npos ? "@" + id : label;
    if (label.empty()) return std::string(target);
    const bool label_is_address = target.ends_with(":" + label) || target.ends_with("://" + label) || target == label;
    if (label_is_address) return target.starts_with("http") ? std::string(target) : label;
    return fmt::format("{} ({})", label, target);
  }

  bool take_emoji() {
    constexpr std::size_t longest_name_bytes = 80;
    constexpr std::string_view tone = "::skin-tone-2";
    const bool follows_word =
        !result_.text.empty() && std::isalnum(static_cast<unsigned char>(result_.text.back())) != 0;
    if (!rest_.starts_with(':') || is_in_code_ || follows_word) return false;
    std::size_t end = rest_.substr(0, longest_name_bytes).find(':', 1);
    if (end == std::string_view::npos) return false;
    const bool has_tone = rest_.substr(end).starts_with(tone.substr(0, tone.size() - 1)) &&
                          end + tone.size() < rest_.size() && rest_[end + tone.size()] == ':';
    if (has_tone) end += tone.size();
    const std::optional<std::string> emoji = slack_emoji(rest_.substr(1, end - 1));
    if (!emoji) return false;
    result_.text += *emoji;
    rest_.remove_prefix(end + 1);
    return true;
  }

  std::string_view rest_;
  const SlackDirectory& directory_;
  PlainText result_;
  bool is_in_code_ = false;
};

void add_line(std::string& text, std::string_view line) {
  if (line.empty()) return;
  if (!text.empty()) text += '\n';
  text += line;
}

void add_block_texts(std::string& markup, const Json& block) {
  for (const Json& part : block.items()) {
    if (part.key() == "text") add_line(markup, part.string());
    add_block_texts(markup, part);
  }
}

void add_attachment(std::string& markup, const Json& attachment) {
  // The preview of a link says nothing that its author wrote.
  const bool is_preview =
      !first_text(attachment, {"from_url", "original_url"}).empty() && !attachment["is_share"].boolean();
  if (is_preview) return;
  const std::string_view author = first_text(attachment, {"author_name", "author_subname"});
  if (attachment["is_share"].boolean()) {
    add_line(markup, author.empty() ? "Shared:" : fmt::format("Shared from {}:", author));
  } else {
    add_line(markup, author);
  }
  const std::size_t bytes_before = markup.size();
  for (const char* name : {"pretext", "title", "title_link", "text"}) add_line(markup, attachment[name].string());
  for (const Json& field : attachment["fields"].items()) {
    const std::string_view title = field["title"].string();
    add_line(markup, fmt::format("{}{}{}", title, title.empty() ? "" : ": ", field["value"].string()));
  }
  add_block_texts(markup, attachment["blocks"]);
  if (markup.size() == bytes_before) add_line(markup, attachment["fallback"].string());
}

/// A person's `rich_text` block says the same as `text`. Beside any other block, `text` is only a summary or a
/// stand-in.
std::string markup_of(const Json& message) {
  const std::string_view text = message["text"].string();
  const bool is_stand_in = text.empty() || text == "This content can't be displayed.";
  const auto says_more = [](const Json& block) { return block["type"].string() != "rich_text"; };
  std::string blocks;
  if (is_stand_in || std::ranges::any_of(message["blocks"].items(), says_more))
    add_block_texts(blocks, message["blocks"]);
  if (blocks.empty()) return std::string(text);
  if (is_stand_in || blocks.find(text) != std::string::npos) return blocks;
  return fmt::format("{}\n{}", text, blocks);
}

std::string line_for_file(const Json& file) {
  const std::string_view name = first_text(file, {"name", "title"});
  std::string_view address = first_text(file, {"url_private", "permalink"});
  // That token opens every file of the export, also those of private channels.
  address = address.substr(0, std::min(address.find("?t=xox"), address.find("&t=xox")));
  if (address.empty()) return fmt::format("[{}]", name.empty() ? "a file that is not in Slack's export" : name);
  return name.empty() ? std::string(address) : fmt::format("{}: {}", name, address);
}

}  // namespace

PlainText plain_text(std::string_view markup, const SlackDirectory& directory) {
  return MarkupReader(markup, directory).read();
}

PlainText text_of_slack_message(const Json& message, const SlackDirectory& directory) {
  std::string markup = markup_of(message);
  for (const Json& attachment : message["attachments"].items()) add_attachment(markup, attachment);
  PlainText result = plain_text(markup, directory);
  for (const Json& file : message["files"].items()) add_line(result.text, line_for_file(file));
  // Until 2018 a message had one `file`.
  if (message["subtype"].string() == "file_share" && message["files"].is_null() && message["file"].is_object()) {
    add_line(result.text, line_for_file(message["file"]));
  }
  return result;
}

std::string_view first_text(const Json& object, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (const std::string_view text = object[name].string(); !text.empty()) return text;
  }
  return {};
}

}  // namespace bida::cli::archive
