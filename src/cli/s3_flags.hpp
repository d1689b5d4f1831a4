#pragma once

#include <optional>
#include <string>

#include "blobs/s3.hpp"
#include "cli/command.hpp"

namespace bida::cli {

/// The bucket that holds users' files, for the server and for the commands that copy its data.
class S3Flags {
 public:
  void describe(Flags& flags);
  /// Nothing without --s3-url. Throws CommandError if something else is missing.
  [[nodiscard]] std::optional<blobs::S3Settings> settings() const;

 private:
  std::optional<blobs::S3Settings> place_;
  std::string region_;
  std::string access_key_;
  std::string secret_key_;
};

}  // namespace bida::cli
