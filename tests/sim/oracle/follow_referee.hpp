#pragma once

#include "oracle/oracle.hpp"

namespace bida::sim {

/// The bytes of the longest piece that an engine has taken of each stream, by the stream's writer and the id of its
/// `send`.
using LongestPieces = std::map<std::pair<std::string, std::string>, std::size_t>;

/// Judges the `profiles` and `stream` frames of one connection, by the answers that it has had.
class FollowReferee {
 public:
  FollowReferee(World& world, const Oracle& oracle, const std::string& user)
      : world_(world), oracle_(oracle), actor_(Acting::of(user)) {}

  // These two follow an answer that has been checked. `known` is the history that the connection sees.
  void on_profiles_given(const protocol::Json& answer);
  void on_stream_followed(const Reference& known, const protocol::StreamFollow& follow);

  void check_profile_news(const protocol::Json& frame);
  void check_piece(const protocol::Json& frame);
  /// The engine has no task under way, and nothing due.
  void on_idle(const Reference& known, const LongestPieces& taken);

 private:
  struct GivenProfile {
    std::string json;
    Millis outdated_since = no_time;
  };

  struct FollowedStream {
    protocol::ChatName chat;
    std::string writer;                 ///< empty if the message has been erased already
    std::optional<std::uint64_t> part;  ///< of the last frame
    std::string text;
    std::size_t owed_bytes = 0;  ///< the text must reach this length soon after `owed_since`
    Millis owed_since = 0;
    Millis barred_since = no_time;  ///< while the message is out of the follower's sight, or is not streaming
  };

  /// False if a node may have been kept from telling the other one of a change.
  [[nodiscard]] bool is_sure_of_profile_news() const;
  void check_profiles_are_current(const Reference& known);
  void end_barred_follows(const Reference& known);
  /// False if a piece or a follower may rightly have been forgotten.
  [[nodiscard]] bool is_sure_of_pieces() const;
  void check_texts_are_current(const Reference& known, const LongestPieces& taken);

  World& world_;
  const Oracle& oracle_;
  Acting actor_;
  std::map<std::string, GivenProfile> profiles_;
  std::map<std::pair<std::string, std::uint64_t>, FollowedStream> streams_;  ///< by chat and `seq`
};

}  // namespace bida::sim
