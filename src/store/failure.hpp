#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace bida::store {

/// The store could not do what it was asked. After one, nothing read from it earlier may be trusted, and only
/// Store::recover() may be called. The message holds no users' text.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Stored data that the call needed cannot be read: it fails its checksum, say, or its sector is unreadable. Unlike
/// other failures, this one says nothing about the rest of the store. The call has committed nothing, and the store
/// takes further calls without Store::recover(). Only the Source of the transact() or read() that it came from may be
/// unusable.
class Damaged : public Failure {
 public:
  Damaged(std::string file, const std::string& message) : Failure(message), file_(std::move(file)) {}

  /// The name of the file that holds the damage. It is empty if the store cannot tell.
  [[nodiscard]] const std::string& file() const { return file_; }

 private:
  std::string file_;
};

[[noreturn, gnu::cold, gnu::noinline]] inline void fail_damaged(std::string_view what) {
  throw Damaged("", "the stored data is damaged: " + std::string(what));
}

}  // namespace bida::store
