// Reading a single server's data folder, whether or not the server runs.
#pragma once

#include <optional>
#include <stop_token>
#include <utility>
#include <vector>

#include "backup/manifest.hpp"
#include "files/file.hpp"
#include "store/local/export.hpp"
#include "store/local/rocksdb/live_files.hpp"

namespace bida::backup {

/// A store's files at one moment. Being open, they outlast their deletion.
struct Snapshot {
  std::vector<std::pair<store::LiveFile, files::File>> files;
  /// If so, copies of the files are a store only after store::complete_copy().
  bool of_running_server = false;
  std::optional<files::File> lock;  ///< keeps a stopped server from starting
};

/// It holds everything that was confirmed when this was called.
Snapshot take_snapshot(const std::filesystem::path& data, const std::stop_token& stop);

Contents contents_of(const store::Export::Counts& rows);
/// What the records of the users and chats say that the store holds.
Contents claimed_contents(store::Source& source);

}  // namespace bida::backup
