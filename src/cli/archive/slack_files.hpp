#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bida/result.hpp"
#include "cli/archive/format.hpp"

struct zip;

namespace bida::cli::archive {

/// The JSON files of a Slack export, in its zip file or unpacked. A zip file is read in place.
class SlackFiles {
 public:
  /// Throws if `path` is no Slack export.
  explicit SlackFiles(const fs::path& path);

  /// A name is "users.json" or "general/2026-03-01.json", whatever folders the export has been put into.
  [[nodiscard]] bool has(const std::string& name) const { return entries_.contains(name); }
  [[nodiscard]] Result<std::string> read(const std::string& name) const;
  /// For each folder, the names of its files of days, oldest first.
  [[nodiscard]] std::map<std::string, std::vector<std::string>> days_by_folder() const;

 private:
  struct Entry {
    fs::path path;                ///< If it is unpacked.
    std::uint64_t zip_index = 0;  ///< If it is not.
  };

  void list_zip(const fs::path& path);
  void list_folder(const fs::path& path);
  void drop_outer_folders();

  std::shared_ptr<zip> zip_;
  std::map<std::string, Entry> entries_;
};

/// In Unicode's NFC, as SlackFiles has its names. macOS takes accented letters apart when it unpacks a file.
std::string composed(std::string_view name);

/// Parses the array that such a file holds, one entry at a time. If the text is no whole array, it stops there and says
/// so.
std::optional<Error> for_each_slack_entry(std::string text, const std::function<void(const Result<Json>&)>& take);

}  // namespace bida::cli::archive
