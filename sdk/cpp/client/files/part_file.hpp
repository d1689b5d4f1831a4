#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "client/files/downloader.hpp"
#include "client/files/open_file.hpp"

namespace bida::client {

/// A download on its way to a path. It is a hidden file in the same folder until it is whole, and its name follows from
/// the file's id and the path, so that the next try finds it. Failures throw Exception.
class PartFile final : public DownloadSink {
 public:
  PartFile(const std::string& file, std::filesystem::path path, bool overwrite);
  /// Leaves what has come for a later try, unless it was told to discard that.
  ~PartFile() override;

  void replay(const std::function<void(std::string_view)>& take) override;
  void append(std::string_view bytes) override;
  bool start_over() override;

  /// Gives the bytes their path, durably.
  void publish();
  void discard() { size_ = 0; }

 private:
  void check_path() const;

  std::filesystem::path path_;
  bool overwrite_;
  std::optional<OpenFile> part_;
  std::uint64_t size_ = 0;
  bool is_published_ = false;
};

/// Like rename(), and fails with EEXIST if `to` exists.
int rename_to_new(const char* from, const char* to);

}  // namespace bida::client
