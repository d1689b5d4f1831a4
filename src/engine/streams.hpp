#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "bus/bus.hpp"
#include "chat/decide.hpp"
#include "model/calls.hpp"
#include "model/time.hpp"

namespace bida::engine {

/// The text so far of the streamed replies that this engine has a writer or a follower of, and the frames that show it
/// to the followers. Each piece holds all of the text, so one that is lost or late does no harm, and only the frames
/// to followers are cut down to what is new. None of this is stored.
class Streams {
 public:
  using Frames = std::vector<std::pair<model::ConnectionId, std::string>>;

  /// One connection's interest in a stream.
  struct Follow {
    chat::StreamId stream;
    chat::Actor actor;
    protocol::ChatName chat;  ///< as the actor names it
  };

  /// `bus` is null unless other engines share the store.
  Streams(bus::Bus* bus, const protocol::Limits& limits);

  /// Takes a piece that has been allowed. Gives what it costs its writer, in requests.
  std::uint64_t write(const chat::OpenStream& stream, const protocol::Stream& piece, model::Instant now);
  /// This engine has committed the stream's end.
  void announce_end(chat::StreamId id);
  /// Takes another engine's `piece`, `ask_piece` or `stream_end`.
  void hear(const bus::Notice& notice, model::Instant now);
  /// Notices may have been lost.
  void ask_for_all();

  /// Gives the frame with the text so far, if there is any. `is_in_doubt` is as if doubt() had been called since.
  Frames follow(model::ConnectionId connection, Follow follow, bool is_in_doubt, model::Instant now);
  void forget(model::ConnectionId connection);
  void clear();

  /// The connection may have lost the right to what it follows. take_checks() will give that, and it gets no frame
  /// until end_check().
  void doubt(model::ConnectionId connection);
  /// Has take_checks() give all connections, which go on getting frames.
  void recheck_all();
  [[nodiscard]] bool has_checks() const { return !to_check_.empty(); }
  /// For a bounded number of connections.
  std::map<model::ConnectionId, std::vector<Follow>> take_checks();
  /// Gives the frames with the text so far, for the streams of which it has missed some meanwhile.
  Frames end_check(model::ConnectionId connection, const std::vector<chat::StreamId>& ended);

  [[nodiscard]] model::Instant deadline() const;
  /// A bounded amount of the frames that are due. It also forgets those that have long been silent.
  Frames take_frames(model::Instant now);

 private:
  struct Follower {
    std::string chat;        ///< as it names it
    std::uint64_t part = 0;  ///< it needs no frame up to this one
    bool is_in_doubt = false;
    bool has_missed = false;  ///< a frame, while in doubt
  };
  /// A **pass** takes one part to all of a stream's followers, a few at a time.
  struct Stream {
    std::string author;
    std::string text;
    std::uint64_t written_bytes = 0;  ///< as in protocol::Stream
    std::size_t shown_bytes = 0;      ///< so much of `text` is in the parts so far; 0 if the next is to have it whole
    bool has_news = false;            ///< for another part
    std::uint64_t part = 0;           ///< of the last pass
    std::string part_fields;          ///< of its frames, until it has ended
    model::ConnectionId next_follower = 0;
    bool is_written_here = false;
    model::Instant next_frames_at;  ///< its time in due_, while it has news or a pass
    model::Instant forget_at;
    std::map<model::ConnectionId, Follower> followers;
  };
  using Timetable = std::set<std::pair<model::Instant, chat::StreamId>>;

  /// Makes it if need be, and keeps it for a while from now.
  Stream& keep(chat::StreamId id, model::Instant now);
  void drop(chat::StreamId id);
  void unfollow(model::ConnectionId connection, chat::StreamId id);
  /// Gives how many bytes each follower has yet to get of it.
  std::size_t take_piece(chat::StreamId id, Stream& stream, const bus::Notice& piece);
  [[nodiscard]] bool has_room(const std::string& author, std::size_t more_bytes) const;
  void set_text(Stream& stream, std::string text);
  /// Takes a step of its pass, and gives how many deliveries that was.
  static std::size_t show(chat::StreamId id, Stream& stream, Frames& frames);
  static void catch_up(chat::StreamId id, const Stream& stream, model::ConnectionId connection, Follower& follower,
                       Frames& frames);
  void tell_others(const bus::Notice& notice);

  bus::Bus* bus_;
  const protocol::Limits& limits_;
  std::map<chat::StreamId, Stream> streams_;
  std::unordered_map<std::string, chat::StreamId> by_topic_;
  std::unordered_map<model::ConnectionId, std::deque<Follow>> follows_;  ///< the oldest first
  std::set<model::ConnectionId> to_check_;
  Timetable due_;
  Timetable to_forget_;
  std::size_t bytes_ = 0;
  std::unordered_map<std::string, std::size_t> bytes_by_author_;
};

}  // namespace bida::engine
