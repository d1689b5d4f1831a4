#pragma once

// The keys of the index. docs/storage.md lists them.

#include <string>
#include <string_view>

#include "store/encoding.hpp"
#include "store/table.hpp"

namespace bida::store {

/// Erased bodies are purged a run of ids at a time: at most a few files' worth.
inline constexpr std::uint64_t bodies_per_run = std::uint64_t{1} << 20U;

// The store's own rows. No table may have one of their first bytes, `!` and `e`, as its code.
inline constexpr std::string_view format_key = "!format";
inline constexpr std::string_view hash_key_key = "!hash-key";
inline constexpr std::string_view last_number_key = "!last-number";
inline constexpr std::string_view next_record_key = "!next-record";
inline constexpr std::string_view queue_lengths_key = "!queues";
inline constexpr std::string_view upgrade_key = "!upgrade";
/// Followed by the number of a run in which bodies were erased.
inline constexpr std::string_view erased_prefix = "e";

/// The key of one of `owner`'s rows under `code`; without `item`, the prefix of them all. No text holds a NUL, and a
/// number has a fixed size, so no owner's prefix starts another's.
inline std::string key_under(char code, const Table& table, std::string_view owner, std::string_view item = {}) {
  return protocol::joined(std::string_view(&code, 1), owner, std::string_view("\0", table.has_owners() ? 1 : 0), item);
}

inline std::string key_of(const Table& table, std::string_view owner, std::string_view item = {}) {
  return key_under(table.code, table, owner, item);
}

/// The lowest key above all that start with `prefix`. Its first byte names a table, and is never 0xff.
inline std::string end_of(std::string_view prefix) {
  std::string end(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
  end.back() = static_cast<char>(static_cast<unsigned char>(end.back()) + 1);
  return end;
}

}  // namespace bida::store
