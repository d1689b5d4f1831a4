#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/stop.hpp"

namespace bida::cli {

enum class Tone { plain, own, mention, note };

/// Where `bida chat` reads and writes. Whatever it is given is shown as text: it is made printable here.
///
/// One mutex guards a console and all that is shown on it. The reading thread holds it except while it waits for
/// input, which is when handlers get to print.
class Console {
 public:
  struct Hooks {
    /// Called with the line as it stands, after each key that changed it.
    std::function<void(std::string_view line)> on_edit;
    /// The words that may come after `before`, for the Tab key. `word` is what has been typed of the next.
    std::function<std::vector<std::string>(std::string_view before, std::string_view word)> completions;
  };

  Console() = default;
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  virtual ~Console() = default;

  /// The next line of input; nothing at its end, or after a stop. Releases `lock` while it waits.
  virtual std::optional<std::string> read_line(std::unique_lock<std::mutex>& lock, const Hooks& hooks) = 0;
  /// Adds a line to the transcript, on standard output.
  virtual void print(Tone tone, std::string_view line) = 0;
  /// Adds several, and draws what is below them only once.
  virtual void print_all(Tone tone, const std::vector<std::string>& lines) {
    for (const std::string& line : lines) print(tone, line);
  }
  /// Says on standard error what went wrong.
  virtual void warn(std::string_view line) = 0;
  /// Replaces the prompt, and the rows above it that say how things stand now.
  virtual void set_status(const std::vector<std::string>& rows, std::string_view prompt) = 0;

  /// The end of a growing text, as up to `count` status rows. None where a row cannot be replaced.
  [[nodiscard]] virtual std::vector<std::string> last_rows(std::string_view /*text*/, std::size_t /*count*/) const {
    return {};
  }

  [[nodiscard]] virtual bool interactive() const = 0;
  /// Whether some input never reached read_line's caller.
  [[nodiscard]] virtual bool dropped_input() const { return false; }
};

/// Edits lines with libedit, and keeps the line being typed below whatever is printed. Construct it before any
/// thread but the Stop's has started.
std::unique_ptr<Console> make_terminal_console(const Stop& stop);

/// For scripts: no prompt or colour, and a status row is printed once, when it appears.
std::unique_ptr<Console> make_piped_console(const Stop& stop);

}  // namespace bida::cli
