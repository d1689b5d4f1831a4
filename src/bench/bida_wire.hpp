#pragma once

#include <cstdint>
#include <string>

#include "bench/wire.hpp"
#include "protocol/names.hpp"

namespace bida::bench {

/// Bida's protocol over WebSocket. It finds fields by searching instead of parsing, which is sound only because the
/// benchmark's own texts and names hold no quotes.
class BidaWire : public Wire, private Link {
 public:
  static constexpr std::string_view oldest = R"("oldest")";

  struct Setup {
    Endpoint endpoint;
    std::string token;
    std::string chat;
    bool random_ids = false;
    std::string after;  ///< `hello.after` as JSON; without it the stream starts at the head
  };

  BidaWire(Loop& loop, Setup setup, std::size_t user, Observer& observer);

  void send(std::string_view text) override;
  void keep_alive() override;
  /// Sends a write: `fields` and a new id. Its `ok` counts as a confirmation.
  void request(std::string_view fields);
  /// Sends a whole frame that gets no answer.
  void signal(std::string_view frame) { begin_frame(frame); }
  [[nodiscard]] const protocol::Cursor& cursor() const { return cursor_; }

 protected:
  /// Sees each `ok`, from after its `type` on.
  virtual void check_ok(std::string_view /*frame*/) {}
  /// Sees each `message` event once, likewise.
  virtual void check_message(std::string_view /*frame*/) {}
  /// Sees each frame that is neither an answer nor an event, likewise.
  virtual void check_signal(std::string_view /*frame*/) {}
  /// An `error` with such a code counts as a confirmation. Any other is thrown.
  [[nodiscard]] virtual bool accepts_error(std::string_view /*code*/) { return false; }

 private:
  std::size_t handle_input(std::string_view bytes) override;
  void fill_output(std::string& out) override;
  void handle_frame(std::string_view frame);
  void begin_frame(std::string_view start);
  void end_message(std::string& out);
  void append_new_id();

  Setup setup_;
  std::size_t user_;
  Observer& observer_;
  std::string handshake_;  ///< until it is written
  bool upgraded_ = false;
  std::string full_messages_;  ///< to be written before `frames_`
  std::string frames_;         ///< the array to write next, without its closing bracket
  protocol::Cursor cursor_;
  std::uint64_t acked_pos_ = 0;
  std::uint64_t id_clock_ = 0;
};

/// The JSON of a frame, from what the `check_` functions are given.
std::string whole_frame(std::string_view frame);
/// The number after `"name":` in compact JSON.
std::uint64_t number_after(std::string_view json, std::string_view quoted_name);
/// The same for a string that holds no quote.
std::string_view string_after(std::string_view json, std::string_view quoted_name);

}  // namespace bida::bench
