#pragma once

#include <filesystem>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "bida/result.hpp"
#include "client/files/open_file.hpp"

namespace bida::client {

/// The folder STATE-files, where the outbox keeps its copies of files. It exists only while it has some.
///
/// A copy is durable before the request that names it is committed, and is erased after the commit that ends that
/// request. So a crash can leave only copies that no request names, and the next run erases those as it opens.
/// Any thread may call it. Failures throw Exception with the code `storage`.
class CopyFolder {
 public:
  explicit CopyFolder(const std::filesystem::path& state_file);

  const std::filesystem::path& path() const { return path_; }
  const std::filesystem::path& state_file() const { return state_file_; }

  /// An empty file for its owner alone, with a new name that has the form of a file's id.
  OpenFile create();
  /// Makes the names of the copies durable.
  void sync() const;
  OpenFile open(const std::string& copy) const;

  // These two throw nothing. What they cannot erase is left for the next run.
  void erase(const std::vector<std::string>& copies);
  Status erase_all_but(const std::function<bool(const std::string& copy)>& is_needed);

 private:
  std::filesystem::path state_file_;
  std::filesystem::path path_;
  std::mutex mutex_;  // Keeps the folder from being removed between its making and that of a file in it.
};

}  // namespace bida::client
