// Where the bytes of users' files are kept: in a folder, or in a bucket. It knows nothing of who may have them, nor how
// many of a file's bytes count. The caller takes that from the file's row.
//
// Every call may wait for a disk or a network. Failures are thrown as std::runtime_error, with one line that names the
// cause and holds no secret.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace bida::blobs {

/// A bucket keeps a file in objects of this size. It is part of the stored format.
inline constexpr std::uint64_t piece_bytes = std::uint64_t{4} << 20U;

/// Bytes that were stored are not there.
class Missing : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One thread uses it at a time.
class Reader {
 public:
  virtual ~Reader() = default;

  /// Gives the next bytes: at least one, and at most `most`. Some must be left.
  virtual std::string read(std::size_t most) = 0;
};

/// Adds to a file. One thread uses it at a time, and none after a failure.
class Writer {
 public:
  virtual ~Writer() = default;

  /// The last `count` of the bytes that were stored before it was opened. They must lie within one piece.
  virtual std::string last_bytes(std::size_t count) = 0;
  /// It may reach the end of a piece, but not pass it. At that end store() must come next.
  virtual void append(std::string_view bytes) = 0;
  /// Makes all that has been appended durable. The file can then be read or extended at its former length and at this.
  virtual void store() = 0;
  /// Says that the former length is no longer needed. It does not fail.
  virtual void confirm() {}
};

/// Any thread may use it. An id is hexadecimal.
class Blobs {
 public:
  virtual ~Blobs() = default;

  /// For the bytes from `first` up to `end`, of a file that was stored at that `size`.
  virtual std::unique_ptr<Reader> read(const std::string& id, std::uint64_t size, std::uint64_t first,
                                       std::uint64_t end) = 0;
  /// Goes on after the first `stored` bytes, and writes over any later ones.
  virtual std::unique_ptr<Writer> write(const std::string& id, std::uint64_t stored) = 0;
  /// Removes all that is there of the file, durably.
  virtual void erase(const std::string& id) = 0;
};

/// Reads a whole file, copies it durably unless `to` is null, and gives its SHA-256 in hexadecimal. It calls `go_on`
/// often, which may throw to end it.
std::string read_through(Blobs& from, Blobs* to, const std::string& id, std::uint64_t size,
                         const std::function<void()>& go_on);

}  // namespace bida::blobs
