#include "engine/streams.hpp"

#include <algorithm>

namespace bida::engine {

using namespace model;
using bus::Notice;
using chat::deliveries_of;
using chat::StreamId;
using protocol::kib;
using protocol::mib;

namespace {

constexpr std::size_t most_text_bytes = 64 * mib;
/// Once half of that is taken, only an author who has less than this gets more.
constexpr std::size_t modest_bytes = mib;
/// A piece counts as one more request for every so many bytes, since every engine with a follower gets all of them.
constexpr std::size_t piece_bytes_per_request = 16 * kib;
/// A few times what a delivery costs, so that one stream cannot take all of the time.
constexpr std::chrono::microseconds rest_per_delivery(60);
/// So many go out together. Everyone else's replies may wait behind them.
constexpr std::size_t deliveries_per_step = 256;
constexpr std::size_t connections_per_check = 256;

/// No user can have this name.
std::string topic_of_stream(StreamId id) {
  return "\tstream:" + std::to_string(id.chat_number) + ':' + std::to_string(id.seq);
}

std::string piece_fields(StreamId id, std::uint64_t part, std::string_view text, bool appends) {
  protocol::ObjectWriter fields;
  return fields.integer("seq", id.seq).integer("part", part).string("text", text).flag("append", appends).take_fields();
}

std::string piece_frame(const std::string& chat, const std::string& fields) {
  return protocol::ObjectWriter("stream").string("chat", chat).fields(fields).take();
}

Notice piece_notice(StreamId id, const std::string& author, const std::string& text, std::uint64_t written_bytes) {
  return {.kind = Notice::Kind::piece,
          .user = topic_of_stream(id),
          .from = author,
          .text = text,
          .written_bytes = written_bytes};
}

}  // namespace

Streams::Streams(bus::Bus* bus, const protocol::Limits& limits) : bus_(bus), limits_(limits) {}

void Streams::tell_others(const Notice& notice) {
  if (bus_ != nullptr) bus_->tell_holders(notice);
}

// By then the store has it as interrupted, unless its pieces go to another engine and their notices are being lost.
Streams::Stream& Streams::keep(StreamId id, Instant now) {
  const auto [found, is_new] = streams_.try_emplace(id);
  Stream& stream = found->second;
  if (is_new && bus_ != nullptr) {
    by_topic_.emplace(topic_of_stream(id), id);
    bus_->follow(topic_of_stream(id));
  }
  to_forget_.erase({stream.forget_at, id});
  stream.forget_at = now + 2 * std::chrono::milliseconds(limits_.stream_timeout_ms);
  to_forget_.emplace(stream.forget_at, id);
  return stream;
}

void Streams::drop(StreamId id) {
  const auto found = streams_.find(id);
  if (found == streams_.end()) return;
  Stream& stream = found->second;
  while (!stream.followers.empty()) unfollow(stream.followers.begin()->first, id);
  set_text(stream, {});
  due_.erase({stream.next_frames_at, id});
  to_forget_.erase({stream.forget_at, id});
  streams_.erase(found);
  if (bus_ == nullptr) return;
  by_topic_.erase(topic_of_stream(id));
  bus_->unfollow(topic_of_stream(id));
}

void Streams::clear() {
  while (!streams_.empty()) drop(streams_.begin()->first);
}

std::uint64_t Streams::write(const chat::OpenStream& stream, const protocol::Stream& piece, Instant now) {
  const Notice notice = piece_notice(stream.id, stream.author, piece.text, piece.written_bytes);
  Stream& kept = keep(stream.id, now);
  kept.is_written_here = true;
  const std::size_t new_bytes = take_piece(stream.id, kept, notice);
  tell_others(notice);
  const std::size_t deliveries = new_bytes == 0 ? 0 : deliveries_of(kept.followers.size(), new_bytes);
  return deliveries / chat::events_per_request_cost + piece.text.size() / piece_bytes_per_request;
}

std::size_t Streams::take_piece(StreamId id, Stream& stream, const Notice& piece) {
  if (piece.written_bytes < stream.written_bytes) return 0;
  stream.written_bytes = piece.written_bytes;
  if (piece.text == stream.text) return 0;
  if (piece.text.size() > stream.text.size() && !has_room(piece.from, piece.text.size() - stream.text.size())) return 0;
  if (!piece.text.starts_with(std::string_view(stream.text).substr(0, stream.shown_bytes))) stream.shown_bytes = 0;
  stream.author = piece.from;
  set_text(stream, piece.text);
  stream.has_news = true;
  due_.emplace(stream.next_frames_at, id);
  return stream.text.size() - stream.shown_bytes;
}

bool Streams::has_room(const std::string& author, std::size_t more_bytes) const {
  if (bytes_ + more_bytes <= most_text_bytes / 2) return true;
  const auto held = bytes_by_author_.find(author);
  return bytes_ + more_bytes <= most_text_bytes && (held == bytes_by_author_.end() || held->second <= modest_bytes);
}

void Streams::set_text(Stream& stream, std::string text) {
  std::size_t& of_author = bytes_by_author_[stream.author];
  of_author = of_author - stream.text.size() + text.size();
  bytes_ = bytes_ - stream.text.size() + text.size();
  if (of_author == 0) bytes_by_author_.erase(stream.author);
  stream.text = std::move(text);
}

void Streams::announce_end(StreamId id) {
  tell_others({Notice::Kind::stream_end, topic_of_stream(id)});
  drop(id);
}

void Streams::hear(const Notice& notice, Instant now) {
  const auto known = by_topic_.find(notice.user);
  if (known == by_topic_.end()) return;
  const StreamId id = known->second;
  if (notice.kind == Notice::Kind::stream_end) return drop(id);
  if (notice.kind == Notice::Kind::piece) {
    take_piece(id, keep(id, now), notice);
  } else if (const Stream& stream = streams_.at(id); stream.is_written_here) {
    tell_others(piece_notice(id, stream.author, stream.text, stream.written_bytes));
  }
}

void Streams::ask_for_all() {
  for (const auto& [topic, id] : by_topic_) tell_others({Notice::Kind::ask_piece, topic});
}

Streams::Frames Streams::follow(ConnectionId connection, Follow follow, bool is_in_doubt, Instant now) {
  const StreamId id = follow.stream;
  Stream& stream = keep(id, now);
  if (stream.followers.empty()) tell_others({Notice::Kind::ask_piece, topic_of_stream(id)});
  unfollow(connection, id);
  Follower& follower = stream.followers[connection] = {.chat = follow.chat.str(), .has_missed = true};
  std::deque<Follow>& follows = follows_[connection];
  follows.push_back(std::move(follow));
  if (follows.size() > limits_.followed_streams) unfollow(connection, follows.front().stream);
  Frames frames;
  if (is_in_doubt) {
    doubt(connection);
  } else {
    catch_up(id, stream, connection, follower, frames);
  }
  return frames;
}

void Streams::catch_up(StreamId id, const Stream& stream, ConnectionId connection, Follower& follower, Frames& frames) {
  follower.is_in_doubt = false;
  if (!std::exchange(follower.has_missed, false)) return;
  follower.part = stream.part;
  if (stream.shown_bytes == 0) return;
  const std::string_view text = std::string_view(stream.text).substr(0, stream.shown_bytes);
  frames.emplace_back(connection, piece_frame(follower.chat, piece_fields(id, stream.part, text, false)));
}

void Streams::unfollow(ConnectionId connection, StreamId id) {
  const auto stream = streams_.find(id);
  if (stream == streams_.end() || stream->second.followers.erase(connection) == 0) return;
  const auto follows = follows_.find(connection);
  std::erase_if(follows->second, [&](const Follow& follow) { return follow.stream == id; });
  if (!follows->second.empty()) return;
  follows_.erase(follows);
  to_check_.erase(connection);
}

void Streams::forget(ConnectionId connection) {
  while (follows_.contains(connection)) unfollow(connection, follows_.at(connection).front().stream);
}

void Streams::doubt(ConnectionId connection) {
  const auto follows = follows_.find(connection);
  if (follows == follows_.end()) return;
  to_check_.insert(connection);
  for (const Follow& follow : follows->second) streams_.at(follow.stream).followers.at(connection).is_in_doubt = true;
}

Streams::Frames Streams::end_check(ConnectionId connection, const std::vector<StreamId>& ended) {
  for (const StreamId id : ended) unfollow(connection, id);
  Frames frames;
  const auto follows = follows_.find(connection);
  // A doubt that has come up since is for the next check.
  if (follows == follows_.end() || to_check_.contains(connection)) return frames;
  for (const Follow& follow : follows->second) {
    Stream& stream = streams_.at(follow.stream);
    catch_up(follow.stream, stream, connection, stream.followers.at(connection), frames);
  }
  return frames;
}

void Streams::recheck_all() {
  for (const auto& [connection, follows] : follows_) to_check_.insert(connection);
}

std::map<ConnectionId, std::vector<Streams::Follow>> Streams::take_checks() {
  std::map<ConnectionId, std::vector<Follow>> checks;
  for (; !to_check_.empty() && checks.size() < connections_per_check; to_check_.erase(to_check_.begin())) {
    const std::deque<Follow>& follows = follows_.at(*to_check_.begin());
    checks[*to_check_.begin()].assign(follows.begin(), follows.end());
  }
  return checks;
}

Instant Streams::deadline() const {
  return std::min(due_.empty() ? never : due_.begin()->first, to_forget_.empty() ? never : to_forget_.begin()->first);
}

Streams::Frames Streams::take_frames(Instant now) {
  while (!to_forget_.empty() && to_forget_.begin()->first <= now) drop(to_forget_.begin()->second);
  Frames frames;
  for (std::size_t in_all = 0; !due_.empty() && due_.begin()->first <= now && in_all < deliveries_per_step;) {
    const StreamId id = due_.extract(due_.begin()).value().second;
    Stream& stream = streams_.at(id);
    const std::size_t deliveries = show(id, stream, frames);
    in_all += deliveries;
    stream.next_frames_at = now + rest_per_delivery * static_cast<Duration::rep>(deliveries);
    if (stream.has_news || !stream.part_fields.empty()) due_.emplace(stream.next_frames_at, id);
  }
  return frames;
}

std::size_t Streams::show(StreamId id, Stream& stream, Frames& frames) {
  if (stream.part_fields.empty()) {
    const std::string_view news = std::string_view(stream.text).substr(stream.shown_bytes);
    stream.part_fields = piece_fields(id, ++stream.part, news, stream.shown_bytes > 0);
    stream.shown_bytes = stream.text.size();
    stream.has_news = false;
    stream.next_follower = 0;
  }
  std::size_t deliveries = 0;
  auto next = stream.followers.lower_bound(stream.next_follower);
  for (; next != stream.followers.end() && deliveries < deliveries_per_step; ++next) {
    auto& [connection, follower] = *next;
    if (follower.is_in_doubt) follower.has_missed = true;
    if (follower.is_in_doubt || follower.part == stream.part) continue;
    frames.emplace_back(connection, piece_frame(follower.chat, stream.part_fields));
    deliveries += deliveries_of(1, stream.part_fields.size());
  }
  if (next == stream.followers.end()) {
    stream.part_fields = std::string();
  } else {
    stream.next_follower = next->first;
  }
  return deliveries;
}

}  // namespace bida::engine
