#pragma once

// The server's side of WebSocket's framing (RFC 6455, section 5), without a socket and without extensions.
//
// It stands in for Beast's websocket::stream, which reads 1,536 bytes at a time, copies each message, and cannot write
// without a completion handler. With that, the chat workload takes 5.6 µs a message on the network thread and 10.6 µs
// in all; with this it takes 3.9 and 8.6 (two servers taking turns on one core, Boost 1.81).

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace bida::server {

enum class Opcode : std::uint8_t { continuation = 0, text = 1, binary = 2, close = 8, ping = 9, pong = 10 };
enum class CloseCode : std::uint16_t { normal = 1000, protocol_error = 1002, not_utf8 = 1007 };

/// Takes a client's bytes apart, however they are cut into reads. It holds none of them.
class FrameReader {
 public:
  /// A whole control frame, or as much of a message's frame as has arrived.
  struct Piece {
    enum class Kind : std::uint8_t { text, binary, ping, pong, close, broken };

    Kind kind = Kind::broken;
    std::string_view payload;  ///< it lies in the input, and may end within a character
    bool ends_message = false;
  };

  /// Takes the next piece off the front of `input`, and unmasks it in place. If it needs more bytes it gives nothing,
  /// and what it has left in `input` must come again. Call it no more after a piece that is `broken`.
  std::optional<Piece> take(std::span<char>& input);
  /// What the current frame has announced and not brought yet.
  [[nodiscard]] std::uint64_t missing_bytes() const { return missing_bytes_; }

 private:
  Piece take_payload(std::span<char>& input);

  std::optional<Piece::Kind> message_;  ///< the kind of the message that has begun and not ended
  std::uint64_t missing_bytes_ = 0;
  std::array<char, 4> mask_{};  ///< turned so that it starts at the next byte
  bool is_final_frame_ = false;
};

/// The header of an unfragmented frame from the server.
std::string frame_header(Opcode opcode, std::uint64_t payload_bytes);
std::string close_payload(CloseCode code);
/// The code with which to answer a client's close frame: its own, if the frame is valid.
CloseCode answer_to_close(std::string_view payload);

}  // namespace bida::server
