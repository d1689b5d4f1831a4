#include <fcntl.h>

#include <array>

#include "cli/archive/remote.hpp"
#include "cli/archive/source.hpp"
#include "cli/text.hpp"

namespace bida::cli::archive {
namespace {

/// A longer line could not be one request. The longest text takes 384 KiB if each of its bytes is escaped.
constexpr std::size_t longest_json_line_bytes = protocol::mib;
constexpr std::size_t read_bytes = 256 * protocol::kib;

/// Each line of such a file would be refused, and none for the real cause.
void refuse_other_formats(std::string_view start) {
  const auto refuse = [](const std::string& advice) { throw CommandError(Exit::refused, advice); };
  if (start.starts_with("\x1f\x8b")) refuse("the input is compressed; pipe it in: zcat FILE | bida import -");
  if (start.starts_with("PK\3\4")) refuse("a zip file cannot be read from a pipe; give its path");
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    refuse("the input is UTF-16; convert it: iconv -f UTF-16 -t UTF-8 FILE | bida import -");
  }
  if (trim(without_byte_order_mark(start)).starts_with('[')) {
    refuse("the input is a JSON array, not an object on each line; convert it: jq -c '.[]' FILE | bida import -");
  }
}

class JsonLines final : public Source {
 public:
  explicit JsonLines(const std::string& path)
      : failure_("cannot read " + (path == "-" ? "standard input" : path)),
        input_(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC), failure_) {}

  void read(Intake& intake, Refusals& /*refusals*/, const Stop& stop) override {
    std::string buffer(read_bytes, '\0');
    std::string_view bytes = read_some(buffer, stop);
    refuse_other_formats(bytes);
    while (!bytes.empty()) {
      const std::size_t end = bytes.find('\n');
      extend_line(bytes.substr(0, end));
      if (end != std::string_view::npos) end_line(intake);
      bytes = end < bytes.size() - 1 ? bytes.substr(end + 1) : read_some(buffer, stop);
    }
    end_line(intake);
  }

  [[nodiscard]] std::string name_of(Place place) const override { return "line " + std::to_string(place); }

 private:
  /// Empty only at the end of the input.
  std::string_view read_some(std::string& buffer, const Stop& stop) const {
    while (true) {
      std::array<pollfd, 2> waits{{{input_.get(), POLLIN, 0}, {stop.fd(), POLLIN, 0}}};
      poll_any(waits);
      throw_if_stopped(stop);
      const ssize_t count = ::read(input_.get(), buffer.data(), buffer.size());
      if (count >= 0) return {buffer.data(), static_cast<std::size_t>(count)};
      if (errno != EINTR && errno != EAGAIN) files::throw_errno(failure_);
    }
  }

  void extend_line(std::string_view part) {
    is_overlong_ |= line_.size() + part.size() > longest_json_line_bytes;
    if (!is_overlong_) line_ += part;
  }

  void end_line(Intake& intake) {
    ++line_number_;
    // Files that were joined with `cat` have a byte order mark in the middle.
    const std::string_view text = trim(without_byte_order_mark(line_));
    if (is_overlong_) {
      intake.refuse_unread(line_number_,
                           "longer than 1 MiB; a large group's members go on lines of the type \"member\"");
    } else if (!text.empty()) {
      intake.take(line_number_, text);
    }
    line_.clear();
    is_overlong_ = false;
  }

  std::string failure_;
  files::Descriptor input_;
  std::string line_;
  Place line_number_ = 0;
  bool is_overlong_ = false;
};

}  // namespace

std::unique_ptr<Source> open_json_lines(const std::string& path) {
  return std::make_unique<JsonLines>(path);
}

}  // namespace bida::cli::archive
