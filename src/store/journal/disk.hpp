#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace bida::store {

/// Keys are ordered within a space. Each has its own pattern of writes, so each gets its own files.
enum class Space : std::uint8_t { index, journal, bodies };

/// Sees a key and its value, both valid during the call, and says whether to go on.
using Visitor = std::function<bool(std::string_view key, std::string_view value)>;

/// The one seam between the journal store and the disk: ordered keys with atomic, durable commits. Tests put faults
/// here. Any call may throw Failure.
class Disk {
 public:
  virtual ~Disk() = default;

  /// Opens, or closes and opens again. Staged writes are dropped, and all that can be read afterwards is durable.
  virtual void open() = 0;

  /// Valid until the next call.
  virtual std::optional<std::string_view> get(Space space, std::string_view key) = 0;
  /// Visits the keys from `first` up to but not including `end`, ascending.
  virtual void scan(Space space, std::string_view first, std::string_view end, const Visitor& visit) = 0;

  /// These two stage a write, which no read sees before commit().
  virtual void put(Space space, std::string_view key, std::string_view value) = 0;
  virtual void erase(Space space, std::string_view key) = 0;
  virtual void commit() = 0;

  /// Starts rewriting, in the background, every file that may hold an overwritten value of these bodies.
  virtual void start_purge(std::string first_key, std::string last_key) = 0;
  /// Whether the purge that was started has finished.
  virtual bool purge_done() = 0;
};

}  // namespace bida::store
