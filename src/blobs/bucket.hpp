#pragma once

#include "blobs/blobs.hpp"
#include "blobs/s3.hpp"

namespace bida::blobs {

/// Keeps a file in S3 as a run of objects, each named `ID/END-MARK` after the offset at which it ends and its mark. All
/// but the last are whole pieces, and extending a shorter one writes a new object. So two nodes that take the same
/// upload at once write the same object only with the same bytes.
class Bucket final : public Blobs {
 public:
  explicit Bucket(S3Settings settings) : s3_(std::move(settings)) {}

  std::unique_ptr<Reader> read(const Blob& blob, std::uint64_t first, std::uint64_t end) override;
  std::unique_ptr<Writer> write(const Blob& blob) override;
  void erase(const std::string& id) override;

  /// Throws S3::Refused, with the remedy, if the settings are wrong. It throws any other failure as it is.
  void check();
  /// Whether its last piece is there, which is written after the others.
  bool has(const Blob& blob);
  S3& s3() { return s3_; }

 private:
  S3 s3_;
};

}  // namespace bida::blobs
