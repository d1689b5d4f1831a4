#pragma once

#include <optional>
#include <string>

#include "delivery/fifo.hpp"
#include "delivery/host.hpp"
#include "delivery/outgoing.hpp"
#include "delivery/throttle.hpp"

namespace bida::delivery {

/// One connection's frames on their way to the engine and back. It keeps their order, holds them back for the
/// throttle and for a client that is not reading its answers, and puts the answers in `outgoing` in that same order.
class Requests {
 public:
  Requests(model::ConnectionId id, Host& host, Outgoing& outgoing) : id_(id), host_(host), outgoing_(outgoing) {}

  void throttle_with(Throttle throttle) { throttle_ = std::move(throttle); }

  /// Takes a frame that gets an answer or needs the engine's word: a request, `watch`, `ping`, an `ack` above the known
  /// head, or a frame that `parsed` says is bad.
  void add(const protocol::Json& frame, protocol::Result<protocol::ClientFrame>&& parsed, model::Instant now);
  /// Passes on what has been held back, as far as it may go now.
  void advance(model::Instant now);
  /// Gives the position of an `ack` that this answer shows to be valid.
  std::optional<std::uint64_t> handle_answer(model::Answer answer, model::Instant now);
  /// Passes on the errors that were waiting for `welcome`.
  void handle_opened();

  /// What was held back is never applied; the client will send it again.
  void drop_waiting();
  /// The engine will answer nothing more.
  void drop_in_flight();

  [[nodiscard]] bool all_answered() const { return in_flight_.empty(); }
  /// The client has more unanswered than it may: stop reading.
  [[nodiscard]] bool over_limit() const;
  [[nodiscard]] std::size_t bytes() const { return waiting_.size() + in_flight_bytes_; }
  [[nodiscard]] model::Instant deadline() const { return throttled_until_; }

 private:
  struct InFlight {
    enum class Kind : std::uint8_t { write, query, ping, ack, refused };

    Kind kind;
    std::uint64_t bytes = 0;
    std::uint64_t ack_pos = 0;
    std::uint64_t content_bytes = 0;  ///< what the throttle has taken for it
    std::string error_frame;
  };

  [[nodiscard]] bool has_room() const;
  bool throttle_allows(const protocol::Result<protocol::ClientFrame>& parsed, model::Instant now);
  InFlight take_asked(const model::Answer& answer);
  void submit(const protocol::Json& frame, protocol::Result<protocol::ClientFrame>&& parsed);
  void pass_refusals();

  model::ConnectionId id_;
  Host& host_;
  Outgoing& outgoing_;
  Throttle throttle_;
  model::Instant throttled_until_ = model::never;

  /// Frames held back, one to a line. As text they take no more memory than they did on the wire.
  std::string waiting_;
  std::size_t waiting_offset_ = 0;
  std::size_t waiting_count_ = 0;

  Fifo<InFlight> in_flight_;
  std::size_t in_flight_bytes_ = 0;
  /// Nothing follows a query until it is answered. So it sees no later write, and pages cannot pile up.
  bool query_in_flight_ = false;
  bool opened_ = false;
};

}  // namespace bida::delivery
