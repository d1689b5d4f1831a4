#include "cli/archive/times.hpp"

#include <fmt/format.h>
#include <unicode/timezone.h>

#include <charconv>
#include <chrono>
#include <cmath>

#include "cli/text.hpp"

namespace bida::cli::archive {
namespace {

namespace chrono = std::chrono;

/// As seconds this is the year 5138, and as milliseconds 1973. So no real time is in doubt.
constexpr double least_milliseconds = 1e11;
constexpr double least_microseconds = 1e14;
/// For the difference between this machine's clock and the server's, which has the last word.
constexpr std::int64_t clock_leeway_ms = 60'000;

/// Takes the parts of a time off the front of its text.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] bool at_digit() const { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; }
  [[nodiscard]] bool has_failed() const { return has_failed_; }

  bool skip(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  int number(int digits, int most) {
    int value = 0;
    for (; digits > 0 && at_digit(); --digits) {
      value = value * 10 + (rest_[0] - '0');
      rest_.remove_prefix(1);
    }
    has_failed_ |= digits > 0 || value > most;
    return value;
  }

  chrono::sys_days date() {
    const int year = number(4, 9999);
    skip("-");
    const auto month = static_cast<unsigned>(number(2, 12));
    skip("-");
    const chrono::year_month_day date = chrono::year(year) / chrono::month(month) / number(2, 31);
    has_failed_ |= !date.ok();
    return date;
  }

  chrono::milliseconds time_of_day() {
    chrono::milliseconds time = chrono::hours(number(2, 23));
    skip(":");
    time += chrono::minutes(number(2, 59));
    if (!skip(":") && !at_digit()) return time;
    time += chrono::seconds(number(2, 60));
    if (!skip(".") && !skip(",")) return time;
    for (int unit_ms = 100; at_digit(); unit_ms /= 10) time += chrono::milliseconds(unit_ms * number(1, 9));
    return time;
  }

  /// How far the time is ahead of UTC. Nothing if it does not say.
  std::optional<chrono::minutes> offset() {
    skip(" ");
    const bool names_utc = skip("Z") || skip("z") || skip("UTC") || skip("GMT");
    const bool is_behind = skip("-");
    if (!is_behind && !skip("+")) return names_utc ? std::optional(chrono::minutes(0)) : std::nullopt;
    chrono::minutes offset = chrono::hours(number(2, 23));
    if (skip(":") || at_digit()) offset += chrono::minutes(number(2, 59));
    // Go and Java add the zone's name, which says nothing more.
    if (skip(" ") || skip("[")) rest_ = {};
    return is_behind ? -offset : offset;
  }

 private:
  std::string_view rest_;
  bool has_failed_ = false;
};

Error time_error(std::string message) {
  return {"invalid", std::move(message)};
}

std::string shown_time(std::string_view text) {
  constexpr std::size_t longest_shown_bytes = 40;
  return fmt::format("is \"{}\"", first_bytes(text, longest_shown_bytes));
}

std::optional<double> decimal_in(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || !std::isfinite(number)) return std::nullopt;
  return number;
}

Result<std::int64_t> from_unix(double number) {
  if (number < 0) return std::int64_t{-1};
  if (number >= least_microseconds) return time_error("is too large for Unix seconds or milliseconds");
  if (number >= least_milliseconds) return static_cast<std::int64_t>(number);
  // Rounding to microseconds first undoes the error of the binary fraction.
  return static_cast<std::int64_t>(std::llround(number * 1e6) / 1000);
}

}  // namespace

struct TimeReader::Zone {
  std::unique_ptr<icu::TimeZone> rules;
};

void TimeReader::set_zone(const std::string& name) {
  std::unique_ptr<icu::TimeZone> rules(icu::TimeZone::createTimeZone(icu::UnicodeString::fromUTF8(name)));
  if (*rules == icu::TimeZone::getUnknown()) throw std::invalid_argument("expected UTC, or a name like Europe/Berlin");
  zone_ = std::make_shared<const Zone>(Zone{std::move(rules)});
}

Result<std::uint64_t> TimeReader::read(const Json& value) const {
  if (value.is_null()) return time_error("is required");
  if (!value.is_number() && !value.is_string()) return time_error("must be a Unix time or an ISO 8601 time");
  const Result<std::int64_t> ms = value.is_string() ? read_text(trim(value.string()))
                                                    : from_unix(decimal_in(value.dump()).value_or(least_microseconds));
  if (!ms) return ms.error();
  if (*ms < 0) return time_error("is before 1970");
  const auto unix_ms = static_cast<std::uint64_t>(*ms);
  if (unix_ms > unix_now_ms() + clock_leeway_ms) return time_error("is in the future: " + iso_text(unix_ms));
  return unix_ms;
}

Result<std::int64_t> TimeReader::read_text(std::string_view text) const {
  const bool is_basic_date = text.size() == std::string_view("20260301").size();
  if (const std::optional<double> number = decimal_in(text); number && !is_basic_date) return from_unix(*number);

  TimeScanner in(text);
  chrono::milliseconds local = in.date().time_since_epoch();
  std::optional<chrono::minutes> offset;
  if (in.skip("T") || in.skip("t") || in.skip(" ")) {
    local += in.time_of_day();
    offset = in.offset();
  }
  if (in.has_failed() || !in.at_end()) {
    return time_error(shown_time(text) + ", which is neither a Unix time nor one like 2026-03-01T09:30:00Z");
  }
  if (offset) return (local - *offset).count();
  if (!zone_) return time_error(shown_time(text) + ", which has no time zone: name one, as in --time-zone UTC");

  std::int32_t standard_ms = 0;
  std::int32_t summer_ms = 0;
  UErrorCode status = U_ZERO_ERROR;
  zone_->rules->getOffset(static_cast<UDate>(local.count()), /*local=*/1, standard_ms, summer_ms, status);
  return local.count() - standard_ms - summer_ms;
}

std::string iso_text(std::uint64_t unix_ms) {
  const chrono::sys_time<chrono::milliseconds> time{chrono::milliseconds(unix_ms)};
  const chrono::sys_days day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss<chrono::milliseconds> clock(time - day);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count(), clock.subseconds().count());
}

std::uint64_t unix_now_ms() {
  const auto now = chrono::floor<chrono::milliseconds>(chrono::system_clock::now());
  return static_cast<std::uint64_t>(now.time_since_epoch().count());
}

}  // namespace bida::cli::archive
