#pragma once

#include <rocksdb/slice_transform.h>

#include <string_view>

namespace bida::store {

/// The start of a key that names its table and its owner, with the NUL after them. Empty if the key has no owner.
///
/// Tables' filters hold what this gives, so a change to it needs a new OwnerPrefix::Name().
inline std::string_view owner_prefix_of(std::string_view key) {
  // An owner that is a number starts with a NUL, which no text does.
  constexpr std::size_t bytes_with_number = 10;
  if (key.size() > 1 && key[1] == '\0') return key.size() < bytes_with_number ? "" : key.substr(0, bytes_with_number);
  const std::size_t end = key.find('\0', 1);
  return end == std::string_view::npos ? "" : key.substr(0, end + 1);
}

/// Puts each key's owner in its table's filter. A quiet user has rows in few tables, and a scan of their inbox or list
/// then reads no block of the others.
class OwnerPrefix final : public rocksdb::SliceTransform {
 public:
  [[nodiscard]] const char* Name() const override { return "bida.OwnerPrefix"; }
  [[nodiscard]] rocksdb::Slice Transform(const rocksdb::Slice& key) const override {
    return owner_prefix_of(key.ToStringView());
  }
  [[nodiscard]] bool InDomain(const rocksdb::Slice& key) const override {
    return !owner_prefix_of(key.ToStringView()).empty();
  }
};

/// Whether all keys from `first` up to `end` have one owner.
inline bool has_one_owner(std::string_view first, std::string_view end) {
  const std::string_view prefix = owner_prefix_of(first);
  if (prefix.empty() || prefix.back() != '\0' || end.size() < prefix.size()) return false;
  const std::string_view name = prefix.substr(0, prefix.size() - 1);
  return end.starts_with(prefix) || (end.starts_with(name) && end.substr(name.size()) == "\1");
}

}  // namespace bida::store
