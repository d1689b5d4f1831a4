// Expected failures are values: a call that can fail returns a Result.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

namespace bida {

/// Why something failed. `code` is for programs; `message` names the cause for people.
///
/// A code is one of the protocol's (`invalid`, `too_large`, `forbidden`, `unauthorized`, ...) or one of the SDK's own:
/// `storage`, `state_in_use`, `wrong_user`, `newer_format`, `no_token`, `outbox_full`, `network`, `certificate`,
/// `timeout`, `closed`, `superseded`, `cancelled`, `local_file`, `file_lost`.
struct Error {
  std::string code{};
  std::string message{};

  bool operator==(const Error&) const = default;
};

/// Thrown when the value of a failed Result is used.
class Exception : public std::runtime_error {
 public:
  explicit Exception(const Error& error) : std::runtime_error(error.message), code_(error.code) {}

  const std::string& code() const noexcept { return code_; }

 private:
  std::string code_;
};

/// A value or an Error. Test it like a pointer; `*`, `->` and `value()` throw Exception when it holds an Error.
template <typename T>
class Result {
 public:
  Result(T value) : value_(std::move(value)) {}      // NOLINT(google-explicit-constructor)
  Result(Error error) : error_(std::move(error)) {}  // NOLINT(google-explicit-constructor)

  explicit operator bool() const noexcept { return value_.has_value(); }
  /// Empty after a success.
  const Error& error() const noexcept { return error_; }

  T& value() & { return checked(*this); }
  const T& value() const& { return checked(*this); }
  T value() && { return std::move(checked(*this)); }
  T& operator*() & { return checked(*this); }
  const T& operator*() const& { return checked(*this); }
  T operator*() && { return std::move(checked(*this)); }
  T* operator->() { return &checked(*this); }
  const T* operator->() const { return &checked(*this); }

 private:
  template <typename Self>
  static auto& checked(Self& self) {
    if (!self.value_) throw Exception(self.error_);
    return *self.value_;
  }

  std::optional<T> value_{};
  Error error_{};
};

/// The value of a call that has nothing to return but its success.
struct Done {};
using Status = Result<Done>;

}  // namespace bida
