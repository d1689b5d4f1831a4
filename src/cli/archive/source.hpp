#pragma once

#include <memory>
#include <string>

#include "cli/archive/intake.hpp"
#include "cli/stop.hpp"

namespace bida::cli::archive {

/// What an import reads. It is read once, so it may be a pipe.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  /// Gives `intake` all that it has, as lines of the JSON Lines format.
  virtual void read(Intake& intake, Refusals& refusals, const Stop& stop) = 0;
  /// For the user: "line 7". Any thread may call it after read().
  [[nodiscard]] virtual std::string name_of(Place place) const = 0;
};

/// A JSON Lines file, or standard input for "-".
std::unique_ptr<Source> open_json_lines(const std::string& path);

}  // namespace bida::cli::archive
