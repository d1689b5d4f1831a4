// What goes to the server, and when.
#include "client/core/core.hpp"

namespace bida::client {
namespace {

/// Small enough that the first answers come soon on a slow link. A larger frame goes alone.
constexpr std::size_t array_bytes = 32 * protocol::kib;

std::vector<std::string> pack_into_arrays(const std::vector<std::string>& frames) {
  std::vector<std::string> messages;
  protocol::ArrayWriter array;
  for (const std::string& frame : frames) {
    if (array.count() > 0 && array.bytes() + frame.size() >= array_bytes) messages.push_back(array.take());
    array.add(frame);
  }
  if (array.count() > 0) messages.push_back(array.take());
  return messages;
}

}  // namespace

Output Core::poll(Now now) {
  if (link_.online() && now.steady_ms >= window_.give_up_at_ms()) give_up_on_answer(now);
  link_.tick(now);
  message_windows_.advance();

  std::vector<std::string> frames;
  try {
    profiles_.advance(now, link_.online());
    stream_follower_.advance(link_.online());
    frames = take_frames(now);
  } catch (const StoreError& error) {
    link_.fail(now, storage_error(error));
  }
  if (!frames.empty()) link_.on_sent(now);
  if (!link_.open()) forget_closed_connection();

  Uploader::Work uploads = uploader_.poll(now);
  Output output = link_.take_output();
  output.messages = pack_into_arrays(frames);
  output.cancelled_calls = std::move(uploads.cancelled);
  output.calls = std::move(uploads.calls);
  output.deadline_ms = std::min({output.deadline_ms, uploads.deadline_ms, window_.deadline_ms(),
                                 outbox_.tick(now, notices_), signals_.tick(now), pruner_.tick(now)});
  if (link_.online()) {
    output.deadline_ms = std::min({output.deadline_ms, profiles_.deadline_ms(), stream_writers_.deadline_ms()});
  }
  return output;
}

// A write that the server holds back looks like one that was lost, so both are sent again on a new connection.
void Core::give_up_on_answer(Now now) {
  window_.on_timeout();
  link_.reset_backoff();
  if (window_.is_held()) {
    link_.replace_connection(now);
  } else {
    link_.fail(now, {"timeout", "the server has not answered a request"});
  }
}

std::string Core::hello() const {
  protocol::ObjectWriter frame("hello");
  frame.string("token", link_.token()).boolean("overtake", true);
  if (const auto& cursor = ledger_.meta().cursor) {
    frame.json("after", cursor->to_json());
  } else if (options_.start_at_oldest) {
    frame.string("after", "oldest");
  }
  if (!options_.device.empty()) frame.string("device", options_.device);
  return frame.take();
}

std::vector<std::string> Core::take_frames(Now now) {
  if (link_.open() && hello_due_) {
    hello_due_ = false;
    return {hello()};
  }
  if (!link_.online()) return {};

  std::vector<std::string> frames = signals_.take_frames();
  if (ack_due_) frames.push_back(protocol::ObjectWriter("ack").integer("pos", ledger_.pos()).take());
  ack_due_ = false;
  if (link_.take_new_token()) frames.push_back(protocol::ObjectWriter("token").string("token", link_.token()).take());
  // The window's ping has no time limit, since on a slow link it waits behind the requests.
  const bool pings_for_window = window_.take_ping(now);
  if (outbox_.take_head_request()) link_.request_ping();
  if (link_.take_ping(now) || pings_for_window) frames.push_back(protocol::ObjectWriter("ping").take());
  add_requests(now, frames);
  return frames;
}

// Queries go first, so that a long outbox cannot starve the screen. The loader asks only a few at a time.
void Core::add_requests(Now now, std::vector<std::string>& frames) {
  const std::size_t query_room = std::min(window_.free_slots(), window_.free_bytes() / protocol::kib);
  const auto is_in_use = [this](std::string_view id) { return window_.holds(id); };
  for (Loader::OutgoingQuery& query : loader_.next_queries(query_room, is_in_use)) {
    window_.push(now,
                 {.id = std::move(query.id), .bytes = query.frame.size(), .may_overtake = true, .query = query.number});
    frames.push_back(std::move(query.frame));
  }
  stream_writers_.add_piece(now, frames);
  send_order_.fill(now, frames);
}

void Core::forget_closed_connection() {
  window_.clear();
  send_order_.clear();
  conflicts_.on_disconnect();
  repeats_.on_disconnect();
  previews_.on_disconnect();
  profiles_.on_disconnect();
  stream_writers_.on_disconnect();
  stream_follower_.on_disconnect();
  loader_.on_disconnect();
  hello_due_ = false;
  ack_due_ = false;
}

}  // namespace bida::client
