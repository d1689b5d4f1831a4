#pragma once

// PostgreSQL's time depends far more on the number of rows than on their size. So a log that declares
// Table::runs_name keeps consecutive entries of one commit in one row, a run. The row's key and columns are those of
// the run's last entry. One more column has the entries before it: a line for each, with tabs between its fields.

#include <algorithm>
#include <array>
#include <charconv>
#include <span>

#include "store/changes.hpp"
#include "store/encoding.hpp"

namespace bida::store::postgres {

inline constexpr Column earlier_column{"earlier", Column::Type::text};
/// Scans rely on this to find the run that holds an entry, so changing it takes a new schema version.
inline constexpr std::uint64_t longest_run = 32;
/// PostgreSQL would spend time on compressing a row of more than about 2,000 bytes.
inline constexpr std::size_t most_earlier_bytes = 1536;

/// Makes the column of a run's earlier entries.
class EarlierWriter final : private CellWriter {
 public:
  explicit EarlierWriter(const Layout& layout) : layout_(layout) {}

  /// Puts as many of `inserts` into one run as it can hold, and gives their number. All but the last are in lines().
  std::size_t take_run(std::span<const Change> inserts) {
    lines_.cut(0);
    std::size_t count = 1;
    while (count < std::min<std::size_t>(inserts.size(), longest_run) && follows(inserts[count], inserts[count - 1]) &&
           add_line(inserts[count - 1].value)) {
      ++count;
    }
    return count;
  }

  [[nodiscard]] std::string_view lines() const { return lines_.view(); }

 private:
  static bool follows(const Change& next, const Change& previous) {
    return next.owner == previous.owner && Decoder(next.item).ordered() == Decoder(previous.item).ordered() + 1;
  }

  bool add_line(std::string_view value) {
    const std::size_t size_before = lines_.size();
    separator_ = lines_.empty() ? "" : "\n";
    fits_ = true;
    layout_.to_cells(value, *this);
    if (fits_ && !lines_.empty() && lines_.size() <= most_earlier_bytes) return true;
    lines_.cut(size_before);
    return false;
  }

  void add_cell(std::string_view cell) {
    lines_.append(separator_, cell);
    separator_ = "\t";
  }

  // SQL's numbers have a sign.
  void number(std::uint64_t value) override {
    std::array<char, sizeof "-9223372036854775808"> digits;
    add_cell({digits.begin(), std::to_chars(digits.begin(), digits.end(), static_cast<std::int64_t>(value)).ptr});
  }
  void flag(bool value) override { add_cell(value ? "1" : "0"); }
  void text(std::string_view value) override {
    if (std::ranges::any_of(value, [](char byte) { return byte == '\t' || byte == '\n'; })) fits_ = false;
    add_cell(value);
  }
  void null() override { fits_ = false; }

  const Layout& layout_;
  protocol::Buffer lines_;
  std::string_view separator_;
  bool fits_ = true;
};

/// Gives the cells of each of a run's earlier entries: its item, and then its fields. A line that an older release has
/// written lacks the newer fields, which read as 0 or empty. The fields that a later release has added are passed over.
class EarlierReader final : public CellReader {
 public:
  EarlierReader(std::string_view lines, std::uint64_t last_item) : lines_(lines), last_item_(last_item) {
    if (!lines.empty()) lines_left_ = 1 + static_cast<std::uint64_t>(std::ranges::count(lines, '\n'));
  }

  /// Moves to the next entry, if there is one.
  bool next() {
    if (lines_left_ == 0) return false;
    item_ = last_item_ - lines_left_;
    --lines_left_;
    cells_ = take_up_to('\n', lines_);
    is_at_item_ = true;
    return true;
  }

  std::uint64_t number() override {
    if (is_at_item_) {
      is_at_item_ = false;
      return item_;
    }
    const std::string_view digits = text();
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (!digits.empty() && (error != std::errc() || end != digits.end())) {
      fail_damaged("a run in the database has a number that is not one");
    }
    return static_cast<std::uint64_t>(value);
  }
  bool flag() override { return number() != 0; }
  std::string_view text() override { return take_up_to('\t', cells_); }
  bool skip_null() override { return false; }

 private:
  static std::string_view take_up_to(char separator, std::string_view& rest) {
    const std::string_view part = rest.substr(0, rest.find(separator));
    rest.remove_prefix(std::min(part.size() + 1, rest.size()));
    return part;
  }

  std::string_view lines_;
  std::string_view cells_;
  std::uint64_t last_item_;
  std::uint64_t lines_left_ = 0;
  std::uint64_t item_ = 0;
  bool is_at_item_ = false;
};

}  // namespace bida::store::postgres
