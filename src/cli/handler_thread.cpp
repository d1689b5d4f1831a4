#include "cli/handler_thread.hpp"

#include "cli/client_flags.hpp"

namespace bida::cli {

HandlerThread::HandlerThread(Client& client, Stop& stop)
    : client_(client), thread_([this, &stop](const std::stop_token& finished) {
        try {
          if (const Status status = client_.run(finished); !status) fail_with(status.error());
        } catch (const std::exception&) {
          error_ = std::current_exception();
          stop.request();
        }
      }) {}

void HandlerThread::finish() {
  thread_.request_stop();
  thread_.join();
  if (error_) std::rethrow_exception(error_);
  if (const Connection last = client_.connection(); last.phase == Connection::Phase::stopped) fail_with(last.reason);
}

}  // namespace bida::cli
