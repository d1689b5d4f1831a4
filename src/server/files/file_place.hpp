#pragma once

// Whether a server's files are in its data folder or in a bucket, and what that means for its start and its backups.
// They are in the folder exactly if files_path_in() exists.

#include <filesystem>
#include <memory>

#include "blobs/blobs.hpp"
#include "files/file.hpp"
#include "server/server.hpp"
#include "store/store.hpp"

namespace bida::server {

/// It is inside the store's folder, so that a restore replaces the rows and the bytes in one step.
inline std::filesystem::path files_path_in(const std::filesystem::path& store_path) {
  return store_path / "files";
}

/// Opens the place that `settings` name. A single server that has been given a bucket moves its folder's files there.
/// What keeps it from opening is thrown as one line that names the cause.
std::unique_ptr<blobs::Blobs> open_file_place(const Settings& settings, store::Store& store);

/// While the result is open, the single server on `data` removes the bytes of no file that it still has now.
files::File hold_for_backup(const std::filesystem::path& data);
bool is_held_for_backup(const std::filesystem::path& data);

}  // namespace bida::server
