#pragma once

#include "blobs/blobs.hpp"
#include "blobs/s3.hpp"

namespace bida::blobs {

/// Keeps a file in S3 as a run of objects, each named `ID/END` after the offset at which it ends. All but the last are
/// whole pieces. Extending a shorter one writes a new object, so the file's length says which objects it is made of.
///
/// Two nodes that take the same upload at once may write the same object, and then write the same bytes.
class Bucket final : public Blobs {
 public:
  explicit Bucket(S3Settings settings) : s3_(std::move(settings)) {}

  std::unique_ptr<Reader> read(const std::string& id, std::uint64_t size, std::uint64_t first,
                               std::uint64_t end) override;
  std::unique_ptr<Writer> write(const std::string& id, std::uint64_t stored) override;
  void erase(const std::string& id) override;

  /// Throws S3::Refused, with the remedy, if the settings are wrong. It throws any other failure as it is.
  void check();
  S3& s3() { return s3_; }

 private:
  S3 s3_;
};

}  // namespace bida::blobs
