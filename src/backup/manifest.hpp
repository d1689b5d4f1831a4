// `backup.json`: what a backup holds. It is written last, so a folder without it is no backup.
#pragma once

#include <cstdint>
#include <filesystem>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace bida::backup {

/// Names within a backup.
inline constexpr std::string_view store_copy_name = "rocksdb";
inline constexpr std::string_view secret_name = "secret";
inline constexpr std::string_view dump_name = "postgres.dump";
inline constexpr std::string_view user_files_name = "files";
inline constexpr std::string_view file_list_name = "files.txt";

struct Contents {
  std::uint64_t users = 0;
  std::uint64_t chats = 0;
  std::uint64_t messages = 0;
  std::uint64_t events = 0;

  bool operator==(const Contents&) const = default;
};

struct Manifest {
  static constexpr std::uint64_t format_version = 2;

  enum class Kind { folder, postgres };
  struct Entry {
    std::string name;
    std::uint64_t bytes = 0;
    std::string sha256;
  };
  /// What user_files.hpp describes.
  struct UserFiles {
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
    bool left_out = false;      ///< it was made with --without-files
    std::uint64_t damaged = 0;  ///< so many more could not be read, and are not in it
  };

  Kind kind = Kind::folder;
  std::uint64_t began_at = 0;  ///< it holds all that was confirmed by then, in Unix milliseconds
  std::uint64_t schema = 0;    ///< the version of a database's tables
  Contents contents;
  UserFiles user_files;
  std::vector<Entry> files;

  [[nodiscard]] bool has(std::string_view name) const;
  [[nodiscard]] std::uint64_t bytes() const;
};

/// Lists the files in `folder` in `manifest`, and then writes that. All of it is durable afterwards.
void seal(const std::filesystem::path& folder, Manifest& manifest, const std::stop_token& stop);
/// Reads a backup's manifest, and checks every file against it.
Manifest verify(const std::filesystem::path& folder, const std::stop_token& stop);

}  // namespace bida::backup
