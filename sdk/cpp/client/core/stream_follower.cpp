#include "client/core/stream_follower.hpp"

#include <algorithm>

namespace bida::client {
namespace {

/// Bounds the memory and the work of each poll. It is several times what a connection may follow.
constexpr std::size_t max_shown_streams = 256;

}  // namespace

void StreamFollower::show(std::vector<Message>& messages) {
  for (Message& message : messages) {
    if (!message.streaming || message.seq == 0) continue;
    const Key key{message.chat, message.seq};
    if (const auto known = shown_.find(key); known != shown_.end()) {
      if (known->second.sent_at == message.at && !known->second.text.empty()) message.text = known->second.text;
    } else if (shown_.size() < max_shown_streams && is_on_screen(key)) {
      shown_[key].sent_at = message.at;
      has_new_interests_ = true;
    }
  }
}

void StreamFollower::on_piece(const Json& frame) {
  const auto known = shown_.find({text_of(frame["chat"]), number_of(frame["seq"])});
  if (known == shown_.end()) return;
  Shown& stream = known->second;
  const std::string_view text = frame["text"].string();
  const bool appends = frame["append"].boolean();
  if (appends && number_of(frame["part"]) != stream.part + 1) {
    // A `stream.follow` that is under way will bring the whole text.
    if (stream.phase == Shown::Phase::following && stream.ticket == 0) stream.phase = Shown::Phase::lost_a_piece;
    return;
  }
  if (!appends || stream.part == 0) stream.text.clear();
  if (stream.text.size() + text.size() > limits_.frame_bytes) return;
  stream.text += text;
  stream.part = number_of(frame["part"]);
  notices_.messages_changed(known->first.first);
}

void StreamFollower::on_event(const Json& event) {
  if (shown_.empty()) return;
  const std::string chat = text_of(event["chat"]);
  const std::uint64_t seq = number_of(event["seq"]);
  for (auto next = shown_.lower_bound({chat, 0}); next != shown_.end() && next->first.first == chat; ++next) {
    next->second.may_have_ended |= seq == 0 || seq == next->first.second;
  }
}

// The text so far stays on the screen until the next connection replaces it.
void StreamFollower::on_disconnect() {
  asked_.clear();
  for (auto& [key, stream] : shown_) {
    loader_.release(stream.ticket);
    stream = {.sent_at = stream.sent_at, .text = std::move(stream.text), .may_have_ended = true};
  }
}

void StreamFollower::advance(bool online) {
  has_new_interests_ = false;
  if (!online) return;
  std::size_t followed = 0;
  for (auto next = shown_.begin(); next != shown_.end();) {
    if (review(next->first, next->second)) {
      const Shown::Phase phase = next->second.phase;
      if (phase == Shown::Phase::following || phase == Shown::Phase::lost_a_piece) ++followed;
      ++next;
    } else {
      loader_.release(next->second.ticket);
      next = shown_.erase(next);
    }
  }
  for (auto& [key, stream] : shown_) {
    const bool begins = stream.phase == Shown::Phase::unasked && followed < limits_.followed_streams;
    if (begins) ++followed;
    if (begins || stream.phase == Shown::Phase::lost_a_piece) ask(key, stream);
  }
}

bool StreamFollower::is_on_screen(const Key& key) const {
  const MessageCache* windows = ledger_.cache();
  return loader_.follows(key.first) || (windows != nullptr && windows->find(key.first, key.second) != nullptr);
}

bool StreamFollower::review(const Key& key, Shown& stream) {
  if (stream.ticket != 0 && loader_.result(stream.ticket)) {
    const Result<Json>& answer = *loader_.result(stream.ticket);
    if (!answer || !(*answer)["streaming"].boolean()) {
      stream.phase = Shown::Phase::over;
      std::erase(asked_, key);
    }
    loader_.release(std::exchange(stream.ticket, 0));
  }
  if (!stream.may_have_ended) return is_on_screen(key);
  const std::optional<Message> message = known_message(ledger_, key.first, key.second);
  stream.may_have_ended = false;
  if (message && !message->streaming) std::erase(asked_, key);
  return message && message->streaming && message->at == stream.sent_at && is_on_screen(key);
}

// The server makes room by dropping the stream that was asked for longest ago. If that one is still shown it is asked
// for again, and so on until one is dropped that is not.
void StreamFollower::ask(const Key& key, Shown& stream) {
  protocol::ObjectWriter query("stream.follow");
  query.string("chat", key.first)
      .integer("seq", key.second)
      .integer("sentAt", static_cast<std::uint64_t>(stream.sent_at));
  loader_.release(stream.ticket);
  stream.ticket = loader_.pass_through(parse_stored(query.take()));
  stream.phase = Shown::Phase::following;
  std::erase(asked_, key);
  asked_.push_back(key);
  if (asked_.size() <= limits_.followed_streams) return;
  const auto dropped = shown_.find(asked_.front());
  asked_.pop_front();
  if (dropped != shown_.end() && dropped->second.phase == Shown::Phase::following) ask(dropped->first, dropped->second);
}

}  // namespace bida::client
