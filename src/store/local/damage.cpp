#include "store/local/damage.hpp"

#include "store/local/keys.hpp"

namespace bida::store {
namespace {

constexpr int byte_values = 256;
/// No key has this many bytes of 0xff in a row: they occur only in one number.
constexpr std::string_view above_all_keys = "\xff\xff\xff\xff\xff\xff\xff\xff\xff";

}  // namespace

// A damaged block makes every scan fail that starts within its range of keys, which the disk does not tell. So this
// finds the longest prefix of `from` that the range ends within, and then the range's end byte by byte.
std::string first_readable_key(Disk& disk, std::string_view from, std::string_view end) {
  const auto readable = [&](std::string_view start) {
    try {
      if (start < end) disk.scan(Space::index, start, end, [](std::string_view, std::string_view) { return false; });
      return true;
    } catch (const Damaged&) {
      return false;
    }
  };
  if (readable(from)) return std::string(from);
  std::string prefix(from);
  int unreadable_byte = -1;
  while (prefix.size() > 1 && !readable(end_of(prefix))) {
    unreadable_byte = static_cast<unsigned char>(prefix.back());
    prefix.pop_back();
  }
  std::string found = end_of(prefix);
  while (!prefix.ends_with(above_all_keys)) {
    int readable_byte = byte_values;
    while (readable_byte - unreadable_byte > 1) {
      const int middle = (unreadable_byte + readable_byte) / 2;
      if (readable(prefix + static_cast<char>(middle))) {
        readable_byte = middle;
      } else {
        unreadable_byte = middle;
      }
    }
    if (readable_byte < byte_values) found = prefix + static_cast<char>(readable_byte);
    if (unreadable_byte < 0) break;
    prefix += static_cast<char>(unreadable_byte);
    unreadable_byte = -1;
  }
  return found;
}

void scan_readable(Disk& disk, std::string_view first, std::string_view end, const Visitor& visit,
                   const std::function<void(const Damaged&)>& on_gap) {
  for (std::string next(first); next < end; next = first_readable_key(disk, next, end)) {
    try {
      const std::string start = next;
      return disk.scan(Space::index, start, end, [&](std::string_view row, std::string_view value) {
        next.assign(row).push_back('\0');
        return visit(row, value);
      });
    } catch (const Damaged& damage) {
      on_gap(damage);
    }
  }
}

}  // namespace bida::store
