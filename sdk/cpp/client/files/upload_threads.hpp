#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <thread>

#include "client/core/http.hpp"
#include "client/files/copy_folder.hpp"
#include "client/transport/endpoint.hpp"

namespace bida::client {

/// Makes the uploader's HTTP calls, each on a thread of its own, so that neither the disk nor the network holds up the
/// connection. The uploader bounds their number. One thread at a time may use this.
class UploadThreads {
 public:
  /// These run on the calls' threads.
  struct Reports {
    std::function<void(std::uint64_t call, std::uint64_t bytes)> on_progress;
    std::function<void(std::uint64_t call, const Result<HttpAnswer>& answer)> on_answer;
  };

  UploadThreads(const Endpoint& endpoint, const CopyFolder& folder, Reports reports)
      : endpoint_(endpoint), folder_(folder), reports_(std::move(reports)) {}

  void start(UploadCall call);
  /// Does not wait for the call to end.
  void cancel(std::uint64_t call);
  /// Cancels all calls, and waits until they have ended.
  void finish();

 private:
  struct Running {
    std::atomic<bool> has_ended = false;
    std::jthread thread{};
  };

  Result<HttpAnswer> make(const UploadCall& call, const std::stop_token& stop) const;

  const Endpoint& endpoint_;
  const CopyFolder& folder_;
  Reports reports_;
  std::map<std::uint64_t, Running> running_;
};

}  // namespace bida::client
