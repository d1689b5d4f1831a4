#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "bida/types.hpp"
#include "client/core/store.hpp"
#include "client/files/copy_folder.hpp"
#include "protocol/limits.hpp"

namespace bida::client {

/// The files of one request, ready for the outbox.
struct TakenFiles {
  std::vector<OutboxFile> files{};
  std::string json{};  ///< For a send, the frame's `files`. Empty if it has none.
};

/// Checks the files of one call of the app's, and copies them durably into the outbox's folder. It runs on the app's
/// thread and takes no lock of the client's. When it ends, it erases its copies, but for those that it was told to
/// keep.
class Intake {
 public:
  struct Bounds {
    protocol::Limits limits{};
    /// Before the first connection the server's limit on a file's size is unknown, and is left for the server to apply.
    bool knows_limits = false;
    std::uint64_t outbox_bytes = 0;
  };

  Intake(CopyFolder& folder, Bounds bounds, std::stop_token closing)
      : folder_(folder), bounds_(bounds), closing_(std::move(closing)) {}
  Intake(const Intake&) = delete;
  Intake& operator=(const Intake&) = delete;
  ~Intake() { folder_.erase(copies_); }

  Result<TakenFiles> take(const std::vector<DraftFile>& files);
  Result<TakenFiles> take(const FileSource& avatar);
  /// Keeps the copies that the outbox has accepted.
  void keep_if(const std::function<bool(const std::string& copy)>& is_held) { std::erase_if(copies_, is_held); }

 private:
  /// A preview or an avatar is a picture, which has a lower limit.
  enum class Use { file, picture };

  /// `Source` is a FileSource or a DraftFile. These two throw Exception.
  template <typename Source>
  OutboxFile check(const Source& source, Use use) const;
  template <typename Source>
  OutboxFile copy(const Source& source, Use use);
  OpenFile open_source(const std::filesystem::path& path) const;
  void check_size(const OutboxFile& file, Use use) const;
  std::string take_one(const DraftFile& file, std::vector<OutboxFile>& taken);

  CopyFolder& folder_;
  Bounds bounds_;
  std::stop_token closing_;
  std::vector<std::string> copies_;
};

}  // namespace bida::client
