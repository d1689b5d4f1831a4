#include "server/sockets/websocket_frames.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "protocol/names.hpp"

namespace bida::server {
namespace {

using Mask = std::array<char, 4>;

// The first byte of a header.
constexpr unsigned final_bit = 0x80;
constexpr unsigned extension_bits = 0x70;
constexpr unsigned opcode_bits = 0x0f;
// The second.
constexpr unsigned mask_bit = 0x80;
constexpr unsigned length_bits = 0x7f;
constexpr unsigned longest_short_length = 125;
constexpr unsigned length_in_2_bytes = 126;
constexpr unsigned length_in_8_bytes = 127;

struct FrameHeader {
  std::size_t bytes = 0;
  std::uint64_t payload_bytes = 0;
  Opcode opcode = Opcode::continuation;
  bool is_final = false;
  bool is_valid = false;
  Mask mask{};
};

std::uint64_t read_big_endian(std::span<const char> bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes) number = number << 8U | static_cast<unsigned char>(byte);
  return number;
}

void append_big_endian(std::string& out, std::uint64_t number, std::size_t bytes) {
  while (bytes-- > 0) out += static_cast<char>(number >> (8 * bytes));
}

/// How many bytes a length takes after the header's second byte. Only the shortest form is allowed.
std::size_t extra_bytes_for(std::uint64_t length) {
  if (length <= longest_short_length) return 0;
  return length <= UINT16_MAX ? 2 : 8;
}

/// Nothing if it has not all arrived.
std::optional<FrameHeader> read_frame_header(std::span<const char> input) {
  if (input.size() < 2) return std::nullopt;
  const auto first = static_cast<unsigned char>(input[0]);
  const auto second = static_cast<unsigned char>(input[1]);
  if ((first & extension_bits) != 0 || (second & mask_bit) == 0) return FrameHeader{.is_valid = false};

  const unsigned length = second & length_bits;
  const std::size_t extra_bytes = length == length_in_8_bytes ? 8 : length == length_in_2_bytes ? 2 : 0;
  FrameHeader header{.bytes = 2 + extra_bytes + sizeof(Mask),
                     .opcode = static_cast<Opcode>(first & opcode_bits),
                     .is_final = (first & final_bit) != 0};
  if (input.size() < header.bytes) return std::nullopt;
  header.payload_bytes = extra_bytes == 0 ? length : read_big_endian(input.subspan(2, extra_bytes));
  header.is_valid = extra_bytes == extra_bytes_for(header.payload_bytes) && header.payload_bytes <= INT64_MAX;
  std::memcpy(header.mask.data(), &input[2 + extra_bytes], sizeof(Mask));
  return header;
}

/// Takes the first `bytes` off `input`, and gives them unmasked.
std::string_view take_unmasked(std::span<char>& input, std::size_t bytes, Mask mask) {
  using Block = std::uint32_t __attribute__((vector_size(16)));
  char* const payload = input.data();
  std::size_t at = 0;
  for (; at + sizeof(Block) <= bytes; at += sizeof(Block)) {
    Block block;
    std::memcpy(&block, payload + at, sizeof block);
    block ^= std::bit_cast<std::uint32_t>(mask);
    std::memcpy(payload + at, &block, sizeof block);
  }
  for (; at < bytes; ++at) payload[at] = static_cast<char>(payload[at] ^ mask[at % mask.size()]);
  input = input.subspan(bytes);
  return {payload, bytes};
}

std::optional<FrameReader::Piece> take_control_frame(std::span<char>& input, const FrameHeader& header,
                                                     FrameReader::Piece::Kind kind) {
  if (!header.is_final || header.payload_bytes > longest_short_length) return FrameReader::Piece();
  if (input.size() < header.bytes + header.payload_bytes) return std::nullopt;
  input = input.subspan(header.bytes);
  return FrameReader::Piece{kind, take_unmasked(input, header.payload_bytes, header.mask)};
}

}  // namespace

std::optional<FrameReader::Piece> FrameReader::take(std::span<char>& input) {
  using enum Piece::Kind;
  if (input.empty()) return std::nullopt;
  if (missing_bytes_ > 0) return take_payload(input);
  const std::optional<FrameHeader> header = read_frame_header(input);
  if (!header) return std::nullopt;
  if (!header->is_valid) return Piece{broken};
  switch (header->opcode) {
    case Opcode::ping:
      return take_control_frame(input, *header, ping);
    case Opcode::pong:
      return take_control_frame(input, *header, pong);
    case Opcode::close:
      return take_control_frame(input, *header, close);
    case Opcode::text:
    case Opcode::binary:
      if (message_) return Piece{broken};
      message_ = header->opcode == Opcode::text ? text : binary;
      break;
    case Opcode::continuation:
      if (!message_) return Piece{broken};
      break;
    default:
      return Piece{broken};
  }
  input = input.subspan(header->bytes);
  missing_bytes_ = header->payload_bytes;
  mask_ = header->mask;
  is_final_frame_ = header->is_final;
  return take_payload(input);
}

FrameReader::Piece FrameReader::take_payload(std::span<char>& input) {
  const std::size_t bytes = std::min<std::uint64_t>(missing_bytes_, input.size());
  missing_bytes_ -= bytes;
  const Piece piece{message_.value_or(Piece::Kind::broken), take_unmasked(input, bytes, mask_),
                    is_final_frame_ && missing_bytes_ == 0};
  std::rotate(mask_.begin(), mask_.begin() + bytes % mask_.size(), mask_.end());
  if (piece.ends_message) message_.reset();
  return piece;
}

std::string frame_header(Opcode opcode, std::uint64_t payload_bytes) {
  const std::size_t extra_bytes = extra_bytes_for(payload_bytes);
  std::string header;
  header += static_cast<char>(final_bit | static_cast<unsigned>(opcode));
  header += static_cast<char>(extra_bytes == 8   ? length_in_8_bytes
                              : extra_bytes == 2 ? length_in_2_bytes
                                                 : payload_bytes);
  append_big_endian(header, payload_bytes, extra_bytes);
  return header;
}

std::string close_payload(CloseCode code) {
  std::string payload;
  append_big_endian(payload, static_cast<std::uint64_t>(code), sizeof code);
  return payload;
}

CloseCode answer_to_close(std::string_view payload) {
  if (payload.empty()) return CloseCode::normal;
  if (payload.size() < sizeof(CloseCode)) return CloseCode::protocol_error;
  if (!protocol::is_utf8(payload.substr(sizeof(CloseCode)))) return CloseCode::not_utf8;
  const std::uint64_t code = read_big_endian(payload.substr(0, sizeof(CloseCode)));
  // These are the codes that may be sent: those that IANA lists, and the ranges for libraries and apps.
  const bool is_valid =
      (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) || (code >= 3000 && code <= 4999);
  return is_valid ? static_cast<CloseCode>(code) : CloseCode::protocol_error;
}

}  // namespace bida::server
