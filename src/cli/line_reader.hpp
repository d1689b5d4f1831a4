#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/stop.hpp"

namespace bida::cli {

/// The most text that a message can hold.
constexpr std::size_t longest_line_bytes = std::size_t{64} * 1024;

struct InputLine {
  std::uint64_t number = 0;  ///< From 1, counting blank lines too.
  std::string text;          ///< Without its line ending. Empty when `too_long`.
  bool too_long = false;
};

/// "line 7: longer than ...", for a line that is `too_long`.
std::string too_long_message(const InputLine& line);

/// Splits standard input into lines, in bounded memory. It drops a byte order mark, the CR of CRLF, and blank lines.
class LineReader {
 public:
  explicit LineReader(const Stop& stop) : stop_(stop) {}

  /// Waits for a whole line, and returns it with a bounded batch of those that are already there. Returns nothing at
  /// the end of the input, or after a stop.
  std::vector<InputLine> next();
  [[nodiscard]] bool at_end() const { return at_end_; }
  /// The number of the last line that was returned or dropped.
  [[nodiscard]] std::uint64_t lines_read() const { return lines_read_; }

 private:
  void split(std::string_view bytes, std::vector<InputLine>& lines);
  void end_line(std::vector<InputLine>& lines);

  const Stop& stop_;
  std::string partial_;
  std::uint64_t lines_read_ = 0;
  bool overflowed_ = false;
  bool at_end_ = false;
};

}  // namespace bida::cli
