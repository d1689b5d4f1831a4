// Making and restoring backups. docs/operations.md describes them.
//
// Each of these either does all of its work, durably, or throws one line that names the cause and leaves things as it
// found them. `stop` makes it fail soon. What it writes is readable by its owner alone.
#pragma once

#include <filesystem>
#include <stop_token>
#include <string>

#include "backup/user_files.hpp"

namespace bida::backup {

/// A server may be running on `data`. `destination` must be empty or absent.
Manifest back_up_folder(const std::filesystem::path& data, const std::filesystem::path& destination, bool with_secret,
                        const FilePlace& place, const std::stop_token& stop);
/// Nodes may be running on the database.
Manifest back_up_database(const std::string& url, const std::filesystem::path& destination, const FilePlace& place,
                          const std::stop_token& stop);

struct RestoredFolder {
  enum class Secret {
    restored,  ///< the folder has the backup's secret
    differs,   ///< the folder keeps another, which may have replaced a leaked one
    kept,      ///< the folder has one, and the backup none
    absent,    ///< neither had one
  };

  Secret secret = Secret::absent;
  std::filesystem::path set_aside;  ///< where the folder's former store is now, if it had one
};

/// `manifest` is what verify() gave for `source`. A store that `data` has already is refused, or with `replace` set
/// aside.
RestoredFolder restore_folder(const std::filesystem::path& source, const Manifest& manifest,
                              const std::filesystem::path& data, bool replace, const std::stop_token& stop);
/// Refuses a database with running nodes, or with any of Bida's data. Files that it has put in the bucket stay there if
/// it fails.
void restore_database(const std::filesystem::path& source, const Manifest& manifest, const std::string& url,
                      const FilePlace& place, const std::stop_token& stop);

}  // namespace bida::backup
