// A manifest is a run of 32 KiB blocks, and a record is cut into fragments that each lie within one block. A fragment
// is a checksum (4 bytes), a length (2), a type (1) and that many bytes; numbers are little-endian.

#include "store/local/rocksdb/manifest_scan.hpp"

#include <rocksdb/file_checksum.h>

#include <bit>
#include <optional>
#include <string_view>

namespace bida::store {
namespace {

constexpr std::size_t block_bytes = 32768;
constexpr std::size_t checksum_bytes = 4;
constexpr std::size_t length_bytes = 2;
constexpr std::size_t type_offset = checksum_bytes + length_bytes;
constexpr std::size_t header_bytes = type_offset + 1;

enum class FragmentType : std::uint8_t { whole = 1, first, middle, last };

struct Fragment {
  FragmentType type;
  std::size_t bytes;  ///< with its header
};

template <class Iterator>
std::uint32_t number_from(Iterator most_significant, Iterator end) {
  std::uint32_t number = 0;
  for (; most_significant != end; ++most_significant)
    number = number << 8U | static_cast<std::uint8_t>(*most_significant);
  return number;
}

std::uint32_t little_endian(std::string_view bytes) {
  return number_from(bytes.rbegin(), bytes.rend());
}

/// CRC-32C, masked as RocksDB stores it.
std::uint32_t stored_checksum_of(std::string_view bytes) {
  constexpr int mask_rotation = 15;
  constexpr std::uint32_t mask_offset = 0xa282ead8;
  const auto generator = rocksdb::GetFileChecksumGenCrc32cFactory()->CreateFileChecksumGenerator({});
  generator->Update(bytes.data(), bytes.size());
  generator->Finalize();
  const std::string crc = generator->GetChecksum();
  return std::rotr(number_from(crc.begin(), crc.end()), mask_rotation) + mask_offset;
}

/// The fragment at the front of `rest`, if it is sound. `rest` has room for a header.
std::optional<Fragment> fragment_at(std::string_view rest) {
  const Fragment fragment{static_cast<FragmentType>(rest[type_offset]),
                          header_bytes + little_endian(rest.substr(checksum_bytes, length_bytes))};
  const bool sound = fragment.type >= FragmentType::whole && fragment.type <= FragmentType::last &&
                     fragment.bytes <= rest.size() &&
                     little_endian(rest.substr(0, checksum_bytes)) ==
                         stored_checksum_of(rest.substr(type_offset, fragment.bytes - type_offset));
  return sound ? std::optional(fragment) : std::nullopt;
}

}  // namespace

rocksdb::IOStatus scan_manifest(rocksdb::FSSequentialFile& manifest, std::uint64_t& sound_bytes) {
  std::string buffer(block_bytes, '\0');
  for (std::uint64_t offset = 0;; offset += block_bytes) {
    rocksdb::Slice block;
    rocksdb::IOStatus status = manifest.Read(block_bytes, {}, &block, buffer.data(), nullptr);
    for (std::size_t at = 0; status.ok() && at + header_bytes <= block.size();) {
      const std::optional<Fragment> fragment = fragment_at(block.ToStringView().substr(at));
      if (!fragment) return status;
      at += fragment->bytes;
      if (fragment->type == FragmentType::whole || fragment->type == FragmentType::last) sound_bytes = offset + at;
    }
    if (!status.ok() || block.size() < block_bytes) return status;
  }
}

}  // namespace bida::store
