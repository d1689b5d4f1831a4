#include "blobs/bucket.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bida::blobs {
namespace {

/// The offsets are padded, so that a listing shows a file's objects in their order.
std::string key_of(const std::string& id, std::uint64_t end) {
  return fmt::format("{}/{:012}", id, end);
}

std::uint64_t start_of_piece(std::uint64_t offset) {
  return offset - offset % piece_bytes;
}

/// Fetches a piece at a time into a temporary file, so that a slow reader holds no connection to S3 and no memory.
class BucketReader final : public Reader {
 public:
  BucketReader(S3& s3, std::string id, std::uint64_t size, std::uint64_t first, std::uint64_t end)
      : s3_(s3), id_(std::move(id)), size_(size), next_(first), end_(end), spool_end_(first) {}

  std::string read(std::size_t most) override {
    if (next_ == spool_end_) {
      const std::uint64_t piece_end = std::min(start_of_piece(next_) + piece_bytes, size_);
      spool_start_ = next_;
      spool_end_ = std::min(piece_end, end_);
      s3_.get(key_of(id_, piece_end), next_ % piece_bytes, spool_end_ - next_, spool_);
    }
    std::string part = spool_.read(next_ - spool_start_, std::min<std::uint64_t>(most, spool_end_ - next_));
    next_ += part.size();
    return part;
  }

 private:
  S3& s3_;
  std::string id_;
  std::uint64_t size_;
  std::uint64_t next_;
  std::uint64_t end_;
  files::File spool_ = files::File::temporary();
  std::uint64_t spool_start_ = 0;
  std::uint64_t spool_end_;
};

/// Its temporary file holds the last piece so far.
class BucketWriter final : public Writer {
 public:
  BucketWriter(S3& s3, std::string id, std::uint64_t stored)
      : s3_(s3), id_(std::move(id)), stored_(stored), end_(stored) {
    if (stored % piece_bytes != 0) {
      s3_.get(key_of(id_, stored), 0, stored % piece_bytes, spool_);
    } else if (stored > 0) {
      // A restored store may count bytes that its backup did not hold.
      s3_.get(key_of(id_, stored), 0, 1, spool_);
    }
  }

  std::string last_bytes(std::size_t count) override { return spool_.read(end_ % piece_bytes - count, count); }

  void append(std::string_view bytes) override {
    spool_.write(end_ % piece_bytes, bytes);
    end_ += bytes.size();
  }

  void store() override {
    s3_.put(key_of(id_, end_), spool_, end_ - start_of_piece(stored_));
    replaced_ = stored_ % piece_bytes != 0 ? key_of(id_, stored_) : "";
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
  std::string replaced_;
  files::File spool_ = files::File::temporary();
};

}  // namespace

std::unique_ptr<Reader> Bucket::read(const std::string& id, std::uint64_t size, std::uint64_t first,
                                     std::uint64_t end) {
  return std::make_unique<BucketReader>(s3_, id, size, first, end);
}

std::unique_ptr<Writer> Bucket::write(const std::string& id, std::uint64_t stored) {
  return std::make_unique<BucketWriter>(s3_, id, stored);
}

void Bucket::erase(const std::string& id) {
  std::vector<std::string> removed;
  for (std::vector<std::string> keys; !(keys = s3_.list(id + "/")).empty(); removed = keys) {
    if (keys == removed) throw std::runtime_error("S3 still lists objects that it has deleted");
    for (const std::string& key : keys) s3_.remove(key);
  }
}

void Bucket::check() {
  try {
    s3_.list("check/");
  } catch (const S3::Refused& refusal) {
    throw S3::Refused(fmt::format(
        "{}; see that the bucket in --s3-url exists, and that --s3-region and the keys are right", refusal.what()));
  }
}

}  // namespace bida::blobs
