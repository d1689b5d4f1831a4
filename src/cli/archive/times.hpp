#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "bida/result.hpp"
#include "cli/archive/format.hpp"

namespace bida::cli::archive {

/// Reads the times of an import: Unix seconds or milliseconds, as a number or in quotes, and ISO 8601.
class TimeReader {
 public:
  /// Throws std::invalid_argument unless `name` is a zone such as "UTC" or "Europe/Berlin".
  void set_zone(const std::string& name);

  /// In Unix milliseconds. An error's message goes on from "`at` ".
  [[nodiscard]] Result<std::uint64_t> read(const Json& value) const;

 private:
  struct Zone;

  [[nodiscard]] Result<std::int64_t> read_text(std::string_view text) const;

  std::shared_ptr<const Zone> zone_;  ///< For times that name none.
};

/// "2026-03-01T09:30:00.250Z".
std::string iso_text(std::uint64_t unix_ms);

std::uint64_t unix_now_ms();

}  // namespace bida::cli::archive
