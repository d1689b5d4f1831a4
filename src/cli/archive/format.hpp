// What `bida import` and `bida export` agree on. docs/import-export.md describes the format.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "protocol/json.hpp"
#include "protocol/names.hpp"

namespace bida::cli::archive {

namespace fs = std::filesystem;
using protocol::ArrayWriter;
using protocol::Json;
using protocol::ObjectWriter;

inline constexpr std::uint64_t format_version = 1;

/// The folder beside `file` that has the bytes of its messages' files: chat.files for chat.jsonl.
inline fs::path files_folder_of(fs::path file) {
  if (file.extension() == ".files") return file += ".files";
  return file.replace_extension(".files");
}

/// A chat as an admin's request names it.
struct ChatAddress {
  std::string as;    ///< One of a direct chat's users. Empty for a group.
  std::string chat;  ///< "group:ID", or "user:ID" with the other user.

  static ChatAddress of_group(std::string_view id) { return {"", "group:" + std::string(id)}; }
  /// The same whichever user comes first.
  static ChatAddress of_direct(std::string_view one, std::string_view other) {
    return {std::string(std::min(one, other)), "user:" + std::string(std::max(one, other))};
  }

  [[nodiscard]] bool is_group() const { return as.empty(); }
  /// The group's id, or the other user's.
  [[nodiscard]] std::string id() const { return chat.substr(chat.find(':') + 1); }
  /// What one of the chat's members calls it.
  [[nodiscard]] std::string name_for(std::string_view member) const {
    return is_group() || member == as ? chat : "user:" + as;
  }
  /// For a sentence.
  [[nodiscard]] std::string wording() const { return is_group() ? chat : "the chat of " + as + " and " + id(); }
};

/// Adds those of the named fields that `from` has.
inline void copy_fields(ObjectWriter& out, const Json& from, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (const Json& value = from[name]; !value.is_null()) out.json(name, value.dump());
  }
}

}  // namespace bida::cli::archive
