#include "blobs/blobs.hpp"

#include "blobs/running_hash.hpp"

namespace bida::blobs {

std::string read_through(Blobs& from, Blobs* to, const std::string& id, std::uint64_t size,
                         const std::function<void()>& go_on) {
  RunningHash hash;
  if (size == 0) return hash.digest();
  const std::unique_ptr<Reader> reader = from.read(id, size, 0, size);
  const std::unique_ptr<Writer> writer = to != nullptr ? to->write(id, 0) : nullptr;
  for (std::uint64_t done = 0; done < size;) {
    go_on();
    const std::string part = reader->read(piece_bytes - done % piece_bytes);
    hash.add(part);
    done += part.size();
    if (!writer) continue;
    writer->append(part);
    if (done % piece_bytes == 0 || done == size) writer->store();
  }
  return hash.digest();
}

}  // namespace bida::blobs
