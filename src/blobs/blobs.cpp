#include "blobs/blobs.hpp"

#include "blobs/running_hash.hpp"

namespace bida::blobs {

std::string read_through(Blobs& from, Blobs* to, const Blob& blob, const std::function<void()>& go_on) {
  const std::uint64_t size = blob.bytes;
  RunningHash hash;
  if (size == 0) return hash.digest();
  const std::unique_ptr<Reader> reader = from.read(blob, 0, size);
  const std::unique_ptr<Writer> writer = to != nullptr ? to->write({blob.id}) : nullptr;
  for (std::uint64_t done = 0; done < size;) {
    go_on();
    const std::string part = reader->read(piece_bytes - done % piece_bytes);
    hash.add(part);
    done += part.size();
    if (!writer) continue;
    writer->append(part);
    if (done % piece_bytes != 0 && done != size) continue;
    // A file's row must be able to name the copy's pieces, even if their bytes are damaged.
    const std::uint64_t piece = (done - 1) / piece_bytes;
    writer->store(piece < blob.marks.size() ? blob.marks[piece] : hash.mark());
  }
  return hash.digest();
}

}  // namespace bida::blobs
