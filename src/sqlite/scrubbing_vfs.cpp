#include "sqlite/scrubbing_vfs.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <mutex>
#include <span>
#include <vector>

namespace bida::sqlite {
namespace {

// From "B-tree Pages" in SQLite's file format. Overflow and free-list pages start with a page number instead, which
// could begin with this byte only in a file of over 200 million pages.
constexpr unsigned char table_leaf_page = 0x0D;
constexpr std::size_t cell_count_offset = 3;
constexpr std::size_t content_start_offset = 5;
constexpr std::size_t leaf_header_bytes = 8;
constexpr std::size_t cell_pointer_bytes = 2;
constexpr std::size_t smallest_page_bytes = 512;

sqlite3_vfs* usual_vfs = nullptr;
const sqlite3_io_methods* usual_methods = nullptr;
sqlite3_io_methods scrubbing_methods{};

std::size_t big_endian_16(std::span<const unsigned char> page, std::size_t offset) {
  return std::size_t{page[offset]} << 8U | page[offset + 1];
}

int write_scrubbed(sqlite3_file* file, const void* bytes, int count, sqlite3_int64 offset) {
  const std::span page(static_cast<const unsigned char*>(bytes), static_cast<std::size_t>(count));
  if (page.size() < smallest_page_bytes || page.front() != table_leaf_page) {
    return usual_methods->xWrite(file, bytes, count, offset);
  }
  std::vector<unsigned char> scrubbed(page.begin(), page.end());
  const std::size_t unused_from = leaf_header_bytes + cell_pointer_bytes * big_endian_16(page, cell_count_offset);
  const std::size_t unused_to = std::min(big_endian_16(page, content_start_offset), page.size());
  if (unused_from < unused_to) std::fill_n(&scrubbed[unused_from], unused_to - unused_from, 0);
  return usual_methods->xWrite(file, scrubbed.data(), count, offset);
}

int open_scrubbing(sqlite3_vfs* /*self*/, const char* name, sqlite3_file* file, int flags, int* granted_flags) {
  const int status = usual_vfs->xOpen(usual_vfs, name, file, flags, granted_flags);
  if (status != SQLITE_OK || (flags & SQLITE_OPEN_MAIN_DB) == 0) return status;
  static std::once_flag once;
  std::call_once(once, [file] {
    usual_methods = file->pMethods;
    scrubbing_methods = *usual_methods;
    scrubbing_methods.xWrite = write_scrubbed;
  });
  if (file->pMethods == usual_methods) file->pMethods = &scrubbing_methods;
  return status;
}

}  // namespace

const char* scrubbing_vfs() {
  static sqlite3_vfs vfs{};
  static std::once_flag once;
  std::call_once(once, [] {
    usual_vfs = sqlite3_vfs_find(nullptr);
    vfs = *usual_vfs;
    vfs.zName = "bida-scrubbing";
    vfs.xOpen = open_scrubbing;
    sqlite3_vfs_register(&vfs, 0);
  });
  return vfs.zName;
}

}  // namespace bida::sqlite
