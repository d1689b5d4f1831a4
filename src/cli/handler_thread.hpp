#pragma once

#include <exception>
#include <thread>

#include "bida/client.hpp"
#include "cli/stop.hpp"

namespace bida::cli {

/// Runs a client's handlers beside the main thread. If the client stops for good or a handler throws, it requests
/// `stop`, which ends the main thread's waits.
class HandlerThread {
 public:
  HandlerThread(Client& client, Stop& stop);

  /// Ends the thread, and throws what a handler threw or what stopped the client, if anything did.
  void finish();

 private:
  Client& client_;
  std::exception_ptr error_;
  std::jthread thread_;
};

}  // namespace bida::cli
