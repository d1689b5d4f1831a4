#include "client/files/upload_threads.hpp"

#include "client/transport/http_call.hpp"

namespace bida::client {

void UploadThreads::start(UploadCall call) {
  std::erase_if(running_, [](const auto& numbered) { return numbered.second.has_ended.load(); });
  const std::uint64_t number = call.number;
  Running& running = running_[number];
  try {
    running.thread = std::jthread([this, &running, call = std::move(call)](const std::stop_token& stop) {
      const Result<HttpAnswer> answer = make(call, stop);
      if (!stop.stop_requested()) reports_.on_answer(call.number, answer);
      running.has_ended = true;
    });
  } catch (const std::system_error& error) {
    running_.erase(number);
    reports_.on_answer(number, Error{"network", std::string("cannot start a thread for the upload: ") + error.what()});
  }
}

void UploadThreads::cancel(std::uint64_t call) {
  if (const auto found = running_.find(call); found != running_.end()) found->second.thread.request_stop();
}

void UploadThreads::finish() {
  for (auto& [number, running] : running_) running.thread.request_stop();
  running_.clear();
}

Result<HttpAnswer> UploadThreads::make(const UploadCall& call, const std::stop_token& stop) const {
  if (call.request.body_bytes == 0) return http_call(endpoint_, call.request, {}, {.stop = stop});
  try {
    const OpenFile copy = folder_.open(call.copy);
    const auto read = [&](std::uint64_t offset, std::size_t bytes) {
      std::string chunk = copy.read(call.offset + offset, bytes);
      if (chunk.empty())
        throw Exception({"file_lost", "the outbox's copy " + copy.path().string() + " has been cut short"});
      return chunk;
    };
    const auto on_sent = [&](std::uint64_t bytes) { reports_.on_progress(call.number, bytes); };
    return http_call(endpoint_, call.request, {.read = read, .on_sent = on_sent}, {.stop = stop});
  } catch (const Exception& failure) {
    return Error{failure.code(), failure.what()};
  }
}

}  // namespace bida::client
