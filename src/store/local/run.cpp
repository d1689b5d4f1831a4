#include "store/local/run.hpp"

#include <algorithm>
#include <bit>

namespace bida::store {
namespace {

std::size_t shared_length(std::string_view a, std::string_view b) {
  const std::size_t most = std::min(a.size(), b.size());
  const auto word_at = [](const char* bytes) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return le64toh(word);
  };
  std::size_t length = 0;
  for (; length + sizeof(std::uint64_t) <= most; length += sizeof(std::uint64_t)) {
    const std::uint64_t difference = word_at(a.data() + length) ^ word_at(b.data() + length);
    if (difference != 0) return length + static_cast<std::size_t>(std::countr_zero(difference)) / 8;
  }
  while (length < most && a[length] == b[length]) ++length;
  return length;
}

void add_part(protocol::Buffer& out, std::string_view& before, std::string_view part) {
  const std::size_t shared = shared_length(before, part);
  before = part;
  part.remove_prefix(shared);
  out.wrote(write_sized(write_varint(out.room(2 * varint_max_bytes + part.size()), shared), part));
}

}  // namespace

void RunWriter::add(std::string_view key, std::string_view value) {
  add_part(bytes_, key_, key);
  add_part(bytes_, value_, value);
}

void RunWriter::clear() {
  bytes_.cut(0);
  key_ = {};
  value_ = {};
}

std::string_view RunReader::first_key_of(std::string_view run) {
  Decoder in(run);
  in.varint();
  return in.sized();
}

}  // namespace bida::store
