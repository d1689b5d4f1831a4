#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/core/outbox.hpp"
#include "client/core/request_window.hpp"
#include "client/core/stream_text.hpp"

namespace bida::client {

/// The streamed replies that this device is writing.
///
/// A stream's `send` and its ending go through the outbox. Between them, each piece is a `stream` request with all of
/// the text so far, so one that is lost, or cannot be checked, is simply skipped. A stream has one piece under way at a
/// time, and all streams take turns within a share of the user's rate limit.
class StreamWriters {
 public:
  StreamWriters(Ledger& ledger, Outbox& outbox, RequestWindow& window, const protocol::Limits& limits)
      : ledger_(ledger), outbox_(outbox), window_(window), limits_(limits) {}

  // ---- From the app, outside a transaction

  /// Queues a streaming `send`, and returns its id, which names the stream until close(). Throws StoreError.
  Result<std::string> open(Now now, const std::string& send, bool must_match = false);
  /// Once it has failed, the stream takes no more text.
  Status write(const std::string& id, std::string_view text);
  /// Queues the ending and returns its id, or the send's if a repeat has no text and so no ending. If write() has
  /// failed, or would, this fails likewise.
  Result<std::string> close(Now now, const std::string& id, bool interrupted);

  // ---- From the core

  /// Adds a piece to the window and to `frames`, if one is due and there is room.
  void add_piece(Now now, std::vector<std::string>& frames);
  void on_answer(std::uint64_t piece, const Json& answer);
  void on_disconnect();
  /// When to call add_piece() again, while online.
  std::int64_t deadline_ms() const;

 private:
  struct Writing {
    Json send{};
    StreamText text{};
    bool must_match = false;
    bool is_repeat = false;  // The outbox held a write of an earlier run with this id.
    bool overflowed = false;
    std::optional<Error> rejection{};  // Of a piece, by the app's check.
    std::size_t sent_bytes = 0;        // Of the text, in the last piece.
    std::size_t accepted_bytes = 0;    // The same for the last piece that the server took.
    std::optional<Error> refusal{};    // Of a piece, for a reason that would refuse the ending too.
    bool takes_pieces = true;
    bool has_news = false;        // The followers lack some of the text.
    std::uint64_t piece = 0;      // The one that is under way, or 0.
    std::int64_t sent_at_ms = 0;  // Of the last piece, or else of the beginning.
    std::int64_t next_piece_ms = 0;
  };

  std::optional<Error> refusal_of(const std::string& id, const Writing& stream) const;
  Error overflow_error() const;
  std::int64_t due_ms(const std::string& id, const Writing& stream) const;
  /// Names the message, with a `seq` of 0 while it has none.
  protocol::ObjectWriter about_message(std::string_view type, const std::string& id, const Writing& stream) const;
  std::string ending_of(const std::string& id, const Writing& stream, bool interrupted) const;

  Ledger& ledger_;
  Outbox& outbox_;
  RequestWindow& window_;
  const protocol::Limits& limits_;
  std::map<std::string, Writing> streams_;  // By the id of the send.
  std::uint64_t last_piece_ = 0;
  std::int64_t next_turn_ms_ = 0;
  bool lacks_room_ = false;  // In the window, which only an answer can change.
};

}  // namespace bida::client
