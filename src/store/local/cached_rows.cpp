#include "store/local/cached_rows.hpp"

#include <utility>

#include "store/local/keys.hpp"

namespace bida::store {
namespace {

/// The tables that are not resident get this fraction of the memory.
constexpr std::uint64_t capacity_per_others = 12;

}  // namespace

CachedRows::CachedRows(std::string resident_codes, std::uint64_t capacity_bytes)
    : resident_codes_(std::move(resident_codes)),
      resident_(capacity_bytes - capacity_bytes / capacity_per_others),
      others_(capacity_bytes / capacity_per_others) {
  clear();
}

Peeked CachedRows::find(std::string_view key, std::string& buffer) {
  using enum RecordCache::Found;
  // This is read first: a table that is loaded only after the search may have got the key in between.
  const Keeping keeping = keeping_of(key.at(0));
  const RecordCache::Found found = (keeping >= Keeping::resident ? resident_ : others_).find(key, buffer);
  if (found == row) return {true, buffer};
  return {found == no_row || (found == never_stored && keeping == Keeping::resident_and_loaded), std::nullopt};
}

void CachedRows::note_read(std::string_view key, RecordCache::Value value) {
  std::atomic<Keeping>& keeping = keeping_of(key.at(0));
  if (keeping == Keeping::nothing) keeping = Keeping::rows_read;
  (keeping >= Keeping::resident ? resident_ : others_).put(key, value);
}

void CachedRows::note_written(std::string_view key, RecordCache::Value value) {
  const Keeping keeping = keeping_of(key.at(0));
  if (keeping >= Keeping::resident) {
    resident_.put(key, value);
  } else if (keeping == Keeping::rows_read) {
    others_.update(key, value);
  }
}

void CachedRows::load(Disk& disk, const std::stop_token& stop) {
  for (const char code : resident_codes_) {
    const std::string prefix(1, code);
    bool goes_on = true;
    try {
      disk.scan(Space::index, prefix, end_of(prefix), [&](std::string_view key, std::string_view value) {
        goes_on = !stop.stop_requested() && resident_.preload(key, value);
        return goes_on;
      });
    } catch (const Failure&) {
      // A request that needs what cannot be read will report it.
      continue;
    }
    if (!goes_on) return;
    keeping_of(code) = Keeping::resident_and_loaded;
  }
}

void CachedRows::clear() {
  for (std::atomic<Keeping>& keeping : keeping_) keeping = Keeping::nothing;
  for (const char code : resident_codes_) keeping_of(code) = Keeping::resident;
  resident_.clear();
  others_.clear();
}

}  // namespace bida::store
