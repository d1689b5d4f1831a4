#pragma once

// The keys of the index. docs/storage.md has the table.

#include <string>
#include <string_view>

#include "store/local/codec.hpp"

namespace bida::store {

/// Erased bodies are purged a run of ids at a time: at most a few files' worth.
inline constexpr std::uint64_t bodies_per_run = std::uint64_t{1} << 20U;

/// The first byte of every key.
enum class Table : char {
  meta = '!',
  block = 'b',
  chat = 'c',
  deletion = 'd',
  erased = 'e',
  link = 'l',
  member = 'm',
  profile = 'p',
  recent = 'r',
  user = 'u',
  verdict = 'v',
  hook = 'w',
  changed_message = 'x',
  // Logs
  inbox = 'I',
  messages = 'M',
  ascending_verdicts = 'V',
};

// The rows of Table::meta.
inline constexpr std::string_view format_name = "format";
inline constexpr std::string_view hash_key_name = "hash-key";
inline constexpr std::string_view last_number_name = "last-number";
inline constexpr std::string_view next_record_name = "next-record";
inline constexpr std::string_view hook_backlog_name = "webhooks";

inline std::string key(Table table, std::string_view name = {}) {
  const auto code = static_cast<char>(table);
  return protocol::joined(std::string_view(&code, 1), name);
}

/// The key of one of `owner`'s items; without `item`, the prefix of them all. No id holds a NUL, and an owner that is a
/// number has a fixed size, so no owner's prefix starts another's.
inline std::string item_key(Table table, std::string_view owner, std::string_view item = {}) {
  const auto code = static_cast<char>(table);
  return protocol::joined(std::string_view(&code, 1), owner, std::string_view("\0", 1), item);
}

/// The lowest key above all that start with `prefix`. Its first byte names a table, and is never 0xff.
inline std::string end_of(std::string_view prefix) {
  std::string end(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
  end.back() = static_cast<char>(static_cast<unsigned char>(end.back()) + 1);
  return end;
}

/// Sorts the highest position first.
inline std::string recent_key(std::string_view user, std::uint64_t last_pos) {
  return item_key(Table::recent, user, ordered(~last_pos));
}

}  // namespace bida::store
