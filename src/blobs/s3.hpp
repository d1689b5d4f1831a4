#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "files/file.hpp"

namespace bida::blobs {

struct S3Settings {
  std::string bucket_url;  ///< `http(s)://HOST/BUCKET`
  std::string prefix;      ///< of every key: empty, or ending in a slash
  std::string region;
  std::string access_key;
  std::string secret_key;
};

/// Settings with the first two fields, from `http(s)://HOST/BUCKET[/PREFIX]`. Nothing if `url` has another form.
std::optional<S3Settings> parse_s3_url(const std::string& url);

/// The few requests of S3's that files need. They wait for their answers, and any thread may make them. A key is made
/// of letters, digits and slashes, and is without the settings' prefix.
class S3 {
 public:
  /// The store has answered that the request is wrong, so waiting will not help.
  class Refused : public std::runtime_error {
   public:
    using std::runtime_error::runtime_error;
  };

  explicit S3(S3Settings settings);

  /// Stores the first `bytes` of `source`.
  void put(const std::string& key, const files::File& source, std::uint64_t bytes);
  /// Writes `bytes` of the object, from `first` on, to the start of `target`. Throws Missing if they are not there.
  void get(const std::string& key, std::uint64_t first, std::uint64_t bytes, const files::File& target);
  void remove(const std::string& key);
  /// Some of the keys that begin with `start`; none only if there is none.
  std::vector<std::string> list(const std::string& start);

  /// Requests fail from then on, also those that are under way.
  void give_up_at(std::chrono::steady_clock::time_point time) { give_up_at_ = time; }

 private:
  struct Call;
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  /// Throws unless it has succeeded. It tries twice after a passing failure.
  void perform(Call& call);
  /// Gives what has kept it from getting a whole answer, if anything has.
  std::optional<std::string> attempt(Call& call);
  Handle take_handle();

  S3Settings settings_;
  std::atomic<std::chrono::steady_clock::time_point> give_up_at_ = std::chrono::steady_clock::time_point::max();
  std::mutex mutex_;
  std::vector<Handle> idle_handles_;  ///< each keeps its connection open
};

}  // namespace bida::blobs
