#include "cli/line_reader.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "cli/text.hpp"

namespace bida::cli {
namespace {

constexpr std::size_t read_bytes = std::size_t{64} * 1024;
// A byte order mark and a CR are no part of the text.
constexpr std::size_t longest_raw_line_bytes = longest_line_bytes + 4;

}  // namespace

std::string too_long_message(const InputLine& line) {
  return fmt::format("line {}: longer than the {} bytes that a message can hold", line.number, longest_line_bytes);
}

std::vector<InputLine> LineReader::next() {
  std::vector<InputLine> lines;
  std::array<char, read_bytes> buffer;
  while (lines.empty() && !at_end_) {
    std::array<pollfd, 2> waits{{{STDIN_FILENO, POLLIN, 0}, {stop_.fd(), POLLIN, 0}}};
    poll_any(waits);
    if (stop_.requested()) break;
    const ssize_t count = ::read(STDIN_FILENO, buffer.data(), buffer.size());
    if (count > 0) {
      split({buffer.data(), static_cast<std::size_t>(count)}, lines);
    } else if (count == 0) {
      at_end_ = true;
      if (overflowed_ || !partial_.empty()) end_line(lines);
    } else if (errno != EINTR && errno != EAGAIN) {
      files::throw_errno("cannot read standard input");
    }
  }
  return lines;
}

void LineReader::split(std::string_view bytes, std::vector<InputLine>& lines) {
  while (!bytes.empty()) {
    const std::size_t available = bytes.size();
    const std::string_view piece = take_until(bytes, '\n');
    overflowed_ = overflowed_ || partial_.size() + piece.size() > longest_raw_line_bytes;
    if (!overflowed_) partial_ += piece;
    if (piece.size() < available) end_line(lines);
  }
}

void LineReader::end_line(std::vector<InputLine>& lines) {
  std::string_view text = ++lines_read_ == 1 ? without_byte_order_mark(partial_) : std::string_view(partial_);
  if (text.ends_with('\r')) text.remove_suffix(1);
  if (overflowed_ || text.size() > longest_line_bytes) {
    lines.push_back({.number = lines_read_, .too_long = true});
  } else if (!trim(text).empty()) {
    lines.push_back({.number = lines_read_, .text = std::string(text)});
  }
  partial_.clear();
  overflowed_ = false;
}

}  // namespace bida::cli
