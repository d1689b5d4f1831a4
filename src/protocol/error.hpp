#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace bida::protocol {

/// Why a request was refused. Stores keep these numbers: add at the end.
enum class ErrorCode : std::uint8_t {
  invalid = 1,
  too_large,
  forbidden,
  rejected,
  not_found,
  exists,
  id_conflict,
  unknown_type,
  conflict,
  damaged,
};
inline constexpr ErrorCode last_error_code = ErrorCode::damaged;

/// The server's final refusal of one request. A passing failure is never an Error, but a Bye.
struct Error {
  ErrorCode code = ErrorCode::invalid;
  std::string message;
  /// The file that a write has named and cannot have. Such a refusal is not remembered under the write's id.
  std::string file;
};

/// Why the server ends a connection, or turns an HTTP request away without a result.
enum class ByeCode : std::uint8_t {
  unavailable,
  shutdown,
  ack_timeout,
  idle,
  token_expired,
  rate_limited,
  too_many_connections,
  unauthorized,
  banned,
  revoked,
  bad_frame,
  too_large,
};

struct Bye {
  ByeCode code = ByeCode::unavailable;
  std::string message;
  bool wipe = false;  ///< with `revoked`: the device is to erase what it has stored
};

std::string_view name_of(ErrorCode code);
std::string_view name_of(ByeCode code);
/// Whether a client should connect again after this `bye`.
bool should_retry(ByeCode code);

/// A value, or the expected failure that stands in its place.
template <class T, class Failure = Error>
class [[nodiscard]] Result {
 public:
  Result(const T& value) : state_(value) {}
  Result(T&& value) : state_(std::move(value)) {}
  /// Makes the value from `part` where it is to stay.
  Result(std::in_place_t, auto&& part) : state_(std::in_place_index<0>, std::forward<decltype(part)>(part)) {}
  Result(Failure failure) : state_(std::move(failure)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() { return std::get<0>(state_); }
  const T& operator*() const { return std::get<0>(state_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  [[nodiscard]] const Failure& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, Failure> state_;
};

[[noreturn]] void fail_invariant(const char* what);

/// Stops the process when something that the code relies on is false. It is checked in release builds too: going on
/// could break the promise.
inline void invariant(bool holds, const char* what) {
  if (!holds) fail_invariant(what);
}

}  // namespace bida::protocol
