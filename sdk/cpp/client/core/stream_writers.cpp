#include "client/core/stream_writers.hpp"

#include <algorithm>

#include "client/core/stream_ends.hpp"

namespace bida::client {
namespace {

/// Ten pieces a second look smooth.
constexpr std::int64_t piece_interval_ms = 100;
/// The pieces of all streams together take one in this many of the requests that the user may make.
constexpr std::uint64_t pieces_share = 2;
constexpr std::uint64_t heartbeats_per_timeout = 3;
/// The server gives this reason for `rejected` when the app's check is out of order.
constexpr std::string_view check_outage = "the app could not check this";

/// The time between any two pieces. A rate limit of 0 is none.
std::int64_t turn_ms(const protocol::Limits& limits) {
  constexpr std::uint64_t ms_per_second = 1000;
  const std::uint64_t rate = limits.requests_per_second;
  return rate == 0 ? 1 : static_cast<std::int64_t>((pieces_share * ms_per_second + rate - 1) / rate);
}

}  // namespace

Result<std::string> StreamWriters::open(Now now, const std::string& send, bool must_match) {
  const Result<CheckedRequest> checked = check_request(send, limits_);
  if (!checked) return checked.error();
  const std::string& id = checked->request.id;
  if (!protocol::is_valid_id(stream_end_id(id))) {
    const std::size_t most_bytes = limits_.id_bytes - stream_end_id("").size();
    return Error{"invalid", "a stream's id may have at most " + std::to_string(most_bytes) + " bytes"};
  }
  if (streams_.contains(id)) return Error{"id_conflict", "a stream with that id is being written"};
  const std::optional<OutboxEntry> earlier = ledger_.read().request(id);
  if (earlier && earlier->state == State::failed) return earlier->error;
  const bool is_repeat = earlier || !queued_endings(ledger_, id).empty();

  Result<std::string> queued = Error{};
  if (const Status saved = ledger_.transact([&] { queued = outbox_.add(now, send); }); !saved) return saved.error();
  if (!queued) return queued;
  outbox_.watch_beginning(earlier.value_or(OutboxEntry{.id = id}));
  const std::size_t room_bytes = limits_.content_bytes - data_of(checked->json["data"]).size();
  streams_[id] = {.send = checked->json,
                  .text = StreamText(room_bytes),
                  .must_match = must_match,
                  .is_repeat = is_repeat,
                  .sent_at_ms = now.steady_ms};
  return queued;
}

Status StreamWriters::write(const std::string& id, std::string_view text) {
  Writing& stream = streams_.at(id);
  if (const std::optional<Error> refusal = refusal_of(id, stream)) return *refusal;
  if (stream.rejection) return *stream.rejection;
  const std::size_t bytes_before = stream.text.value().size();
  if (!stream.overflowed) stream.overflowed = !stream.text.add(text);
  stream.has_news |= stream.text.value().size() > bytes_before;
  return stream.overflowed ? Status(overflow_error()) : Done{};
}

Result<std::string> StreamWriters::close(Now now, const std::string& id, bool interrupted) {
  Writing stream = std::move(streams_.extract(id).mapped());
  if (!interrupted && !stream.overflowed) stream.overflowed = !stream.text.finish();
  const std::optional<Error> refusal = refusal_of(id, stream);
  const bool is_cut = interrupted || stream.overflowed || stream.rejection;
  const std::string ending = ending_of(id, stream, is_cut);
  const auto& beginning = outbox_.beginning(id);
  const bool is_repeat = stream.is_repeat || (beginning && *beginning && (*beginning)->duplicate);
  outbox_.forget_beginning(id);
  if (refusal) return *refusal;
  // A recall would take away the text of an earlier run.
  if (is_repeat && !is_cut && stream.text.value().empty()) return id;

  Result<std::string> queued = Error{};
  const bool must_match = stream.must_match && !is_cut;
  const Status saved = ledger_.transact([&] { queued = outbox_.add_ending(now, parse_stored(ending), must_match); });
  if (!saved) return saved.error();
  if (queued && stream.rejection) return *stream.rejection;
  if (queued && stream.overflowed) return overflow_error();
  return queued;
}

void StreamWriters::add_piece(Now now, std::vector<std::string>& frames) {
  lacks_room_ = false;
  if (streams_.empty() || now.steady_ms < next_turn_ms_) return;
  const auto is_due_sooner = [this](const auto& a, const auto& b) {
    return due_ms(a.first, a.second) < due_ms(b.first, b.second);
  };
  auto& [id, stream] = *std::min_element(streams_.begin(), streams_.end(), is_due_sooner);
  if (now.steady_ms < due_ms(id, stream)) return;

  std::string request_id;
  do {
    ++last_piece_;
    request_id = "piece" + std::to_string(last_piece_);
  } while (window_.holds(request_id));
  std::string frame =
      about_message("stream", id, stream).string("id", request_id).string("text", stream.text.value()).take();
  lacks_room_ = !window_.fits(frame.size(), false);
  if (lacks_room_) return;
  window_.push(now, {.id = std::move(request_id), .bytes = frame.size(), .piece = last_piece_});
  frames.push_back(std::move(frame));
  stream.piece = last_piece_;
  stream.sent_bytes = stream.text.value().size();
  stream.has_news = false;
  stream.sent_at_ms = now.steady_ms;
  stream.next_piece_ms = now.steady_ms + piece_interval_ms;
  next_turn_ms_ = now.steady_ms + turn_ms(limits_);
}

void StreamWriters::on_answer(std::uint64_t piece, const Json& answer) {
  const Error error = error_of(answer);
  for (auto& [id, stream] : streams_) {
    if (stream.piece != piece) continue;
    stream.piece = 0;
    if (error.code.empty()) stream.accepted_bytes = stream.sent_bytes;
    if (error.code == "rejected" && error.message != check_outage) stream.rejection = error;
    if (error.code == "not_found" || error.code == "forbidden") stream.refusal = error;
    // After a timeout the message takes no more pieces, but it still takes the closing edit.
    if (stream.refusal || stream.rejection || error.code == "conflict") stream.takes_pieces = false;
  }
}

// The next connection may reach a node that has none of the text.
void StreamWriters::on_disconnect() {
  for (auto& [id, stream] : streams_) {
    stream.piece = 0;
    stream.has_news = !stream.text.value().empty();
  }
}

std::int64_t StreamWriters::deadline_ms() const {
  if (lacks_room_) return never;
  std::int64_t first_ms = never;
  for (const auto& [id, stream] : streams_) first_ms = std::min(first_ms, due_ms(id, stream));
  return std::max(first_ms, next_turn_ms_);
}

std::optional<Error> StreamWriters::refusal_of(const std::string& id, const Writing& stream) const {
  const auto& beginning = outbox_.beginning(id);
  if (beginning && !*beginning) return beginning->error();
  return stream.refusal;
}

Error StreamWriters::overflow_error() const {
  return {"too_large", "the stream is over a message's limit of " + std::to_string(limits_.content_bytes) + " bytes"};
}

// Without news the last piece is repeated, so that the server knows that the writer lives.
std::int64_t StreamWriters::due_ms(const std::string& id, const Writing& stream) const {
  const auto& beginning = outbox_.beginning(id);
  if (!beginning || !*beginning || !stream.takes_pieces || stream.piece != 0) return never;
  const auto heartbeat_ms = static_cast<std::int64_t>(limits_.stream_timeout_ms / heartbeats_per_timeout);
  return stream.has_news ? stream.next_piece_ms : std::max(stream.next_piece_ms, stream.sent_at_ms + heartbeat_ms);
}

protocol::ObjectWriter StreamWriters::about_message(std::string_view type, const std::string& id,
                                                    const Writing& stream) const {
  const auto& beginning = outbox_.beginning(id);
  const MessagePlace place = beginning && *beginning ? **beginning : MessagePlace{};
  protocol::ObjectWriter frame(type);
  frame.string("chat", stream.send["chat"].string()).integer("seq", place.seq);
  if (place.seq != 0) frame.integer("sentAt", static_cast<std::uint64_t>(place.at));
  return frame;
}

std::string StreamWriters::ending_of(const std::string& id, const Writing& stream, bool interrupted) const {
  const std::string text = stream.text.value().substr(0, stream.rejection ? stream.accepted_bytes : std::string::npos);
  if (text.empty() && !interrupted) return about_message("recall", id, stream).string("id", stream_end_id(id)).take();
  protocol::ObjectWriter edit = about_message("edit", id, stream);
  edit.string("id", interrupted ? stream_cut_id(id) : stream_end_id(id)).integer("baseRev", 0);
  if (!text.empty()) edit.string("text", text);
  for (const std::string_view kept : {"data", "mentions"}) {
    if (!stream.send[kept].is_null()) edit.json(kept, stream.send[kept].dump());
  }
  return edit.flag("interrupted", interrupted).take();
}

}  // namespace bida::client
