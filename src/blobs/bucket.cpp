#include "blobs/bucket.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bida::blobs {
namespace {

/// The offsets are padded, so that a listing shows a file's objects in their order.
std::string key_of(const std::string& id, std::uint64_t end, std::uint64_t mark) {
  return fmt::format("{}/{:012}-{:013x}", id, end, mark);
}

/// Of the piece that holds the byte at `offset`.
std::string key_at(const Blob& blob, std::uint64_t offset) {
  const std::uint64_t piece = offset / piece_bytes;
  if (piece >= blob.marks.size()) throw Missing("the row of the file " + blob.id + " does not name all of its pieces");
  return key_of(blob.id, std::min((piece + 1) * piece_bytes, blob.bytes), blob.marks[piece]);
}

std::uint64_t start_of_piece(std::uint64_t offset) {
  return offset - offset % piece_bytes;
}

/// Fetches a piece at a time into a temporary file, so that a slow reader holds no connection to S3 and no memory.
class BucketReader final : public Reader {
 public:
  BucketReader(S3& s3, Blob blob, std::uint64_t first, std::uint64_t end)
      : s3_(s3), blob_(std::move(blob)), next_(first), end_(end), spool_end_(first) {}

  std::string read(std::size_t most) override {
    if (next_ == spool_end_) {
      spool_start_ = next_;
      spool_end_ = std::min(start_of_piece(next_) + piece_bytes, end_);
      s3_.get(key_at(blob_, next_), next_ % piece_bytes, spool_end_ - next_, spool_);
    }
    std::string part = spool_.read(next_ - spool_start_, std::min<std::uint64_t>(most, spool_end_ - next_));
    next_ += part.size();
    return part;
  }

 private:
  S3& s3_;
  Blob blob_;
  std::uint64_t next_;
  std::uint64_t end_;
  files::File spool_ = files::File::temporary();
  std::uint64_t spool_start_ = 0;
  std::uint64_t spool_end_;
};

/// Its temporary file holds the last piece so far.
class BucketWriter final : public Writer {
 public:
  BucketWriter(S3& s3, const Blob& blob) : s3_(s3), id_(blob.id), stored_(blob.bytes), end_(blob.bytes) {
    if (stored_ == 0) return;
    last_key_ = key_at(blob, stored_ - 1);
    // One byte of a whole piece shows that it is there. A restored store may count bytes that its backup did not hold.
    s3_.get(last_key_, 0, std::max<std::uint64_t>(stored_ % piece_bytes, 1), spool_);
  }

  std::string last_bytes(std::size_t count) override { return spool_.read(end_ % piece_bytes - count, count); }

  void append(std::string_view bytes) override {
    spool_.write(end_ % piece_bytes, bytes);
    end_ += bytes.size();
  }

  void store(std::uint64_t mark) override {
    replaced_ = stored_ % piece_bytes != 0 ? last_key_ : "";
    last_key_ = key_of(id_, end_, mark);
    s3_.put(last_key_, spool_, end_ - start_of_piece(stored_));
    stored_ = end_;
  }

  void confirm() override {
    try {
      if (!replaced_.empty()) s3_.remove(replaced_);
    } catch (const std::runtime_error&) {
      // The object goes when its file is erased.
    }
  }

 private:
  S3& s3_;
  std::string id_;
  std::uint64_t stored_;
  std::uint64_t end_;
  std::string last_key_;
  std::string replaced_;
  files::File spool_ = files::File::temporary();
};

}  // namespace

std::unique_ptr<Reader> Bucket::read(const Blob& blob, std::uint64_t first, std::uint64_t end) {
  return std::make_unique<BucketReader>(s3_, blob, first, end);
}

std::unique_ptr<Writer> Bucket::write(const Blob& blob) {
  return std::make_unique<BucketWriter>(s3_, blob);
}

void Bucket::erase(const std::string& id) {
  std::vector<std::string> removed;
  for (;;) {
    const S3::Listing listing = s3_.list(id + "/");
    if (listing.has_more && listing.keys == removed)
      throw std::runtime_error("S3 still lists objects that it has deleted");
    for (const std::string& key : listing.keys) s3_.remove(key);
    removed = listing.keys;
    if (!listing.has_more) return;
  }
}

bool Bucket::has(const Blob& blob) {
  return !s3_.list(key_at(blob, blob.bytes - 1)).keys.empty();
}

void Bucket::check() {
  try {
    files::File::temporary();
  } catch (const std::system_error& failure) {
    throw S3::Refused(fmt::format(
        "{}; files pass through there on their way to S3, so set TMPDIR to a folder on a disk", failure.what()));
  }
  try {
    s3_.list("check/");
  } catch (const S3::Refused& refusal) {
    throw S3::Refused(
        fmt::format("{}; see that the bucket in --s3-url exists, and that --s3-region, --s3-access-key and "
                    "--s3-secret-key are right",
                    refusal.what()));
  }
}

}  // namespace bida::blobs
