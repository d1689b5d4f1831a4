#pragma once

#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "client/core/loader.hpp"
#include "protocol/limits.hpp"

namespace bida::client {

/// Follows the streamed replies that the app is showing, and puts their pieces together in memory.
///
/// A reply counts as shown from when the app has read it, for as long as its chat is followed or a window holds it.
/// Those beyond what a connection may follow wait for others to end.
class StreamFollower {
 public:
  StreamFollower(const Ledger& ledger, Loader& loader, const protocol::Limits& limits, Notices& notices)
      : ledger_(ledger), loader_(loader), limits_(limits), notices_(notices) {}

  /// Takes the messages that the app is about to be given, and puts the text so far into those that are streaming.
  void show(std::vector<Message>& messages);
  bool has_new_interests() const { return has_new_interests_; }

  /// Takes a `stream` frame.
  void on_piece(const Json& frame);
  void on_event(const Json& event);
  void on_disconnect();
  /// Forgets the streams that have ended or are not shown, and asks for the others. Throws StoreError.
  void advance(bool online);

 private:
  using Key = std::pair<std::string, std::uint64_t>;  // chat, seq

  struct Shown {
    /// `over` is for a stream that the server would not give this connection. The event that ends it is on its way.
    enum class Phase : std::uint8_t { unasked, following, lost_a_piece, over };

    std::int64_t sent_at = 0;
    std::string text{};
    std::uint64_t part = 0;  // Of the last frame on this connection, or 0.
    Phase phase = Phase::unasked;
    Ticket ticket = 0;  // Of a `stream.follow` that is under way.
    bool may_have_ended = false;
  };

  bool is_on_screen(const Key& key) const;
  /// Returns whether the stream is still of interest.
  bool review(const Key& key, Shown& stream);
  void ask(const Key& key, Shown& stream);

  const Ledger& ledger_;
  Loader& loader_;
  const protocol::Limits& limits_;
  Notices& notices_;
  std::map<Key, Shown> shown_;
  /// The streams that the server sends this connection, the oldest first. The protocol has no way to stop following, so
  /// one that is no longer shown keeps its place until it is pushed out, as it is on the server.
  std::deque<Key> asked_;
  bool has_new_interests_ = false;
};

}  // namespace bida::client
