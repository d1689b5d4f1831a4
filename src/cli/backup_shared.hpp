// What `bida backup` and `bida restore` have in common.
#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "backup/user_files.hpp"
#include "cli/s3_flags.hpp"

namespace bida::cli {

/// Runs `work`, which SIGINT and SIGTERM ask to stop, and puts the file system's failures in the user's words.
void run_file_work(const std::function<void(const std::stop_token&)>& work);

/// Indented lines that say what a backup holds.
std::string describe_backup(const backup::Manifest& manifest);

/// Where a command finds users' files, or puts them.
class FilePlaceFlags {
 public:
  void describe(Flags& flags, std::string help_for_leaving_out);
  [[nodiscard]] backup::FilePlace place() const { return {left_out_ ? std::nullopt : s3_.settings(), left_out_}; }

 private:
  S3Flags s3_;
  bool left_out_ = false;
};

}  // namespace bida::cli
