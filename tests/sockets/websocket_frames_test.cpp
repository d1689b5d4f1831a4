#include "server/sockets/websocket_frames.hpp"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace bida::server {
namespace {

using namespace std::string_literals;
using Kind = FrameReader::Piece::Kind;
using Taken = std::vector<std::pair<Kind, std::string>>;

std::string client_frame(unsigned first_byte, const std::string& payload) {
  const std::string mask = "\x37\xfa\x21\x3d";
  std::string frame = frame_header(Opcode::text, payload.size());
  frame[0] = static_cast<char>(first_byte);
  frame[1] = static_cast<char>(frame[1] | 0x80);
  frame += mask;
  for (std::size_t i = 0; i < payload.size(); ++i) frame += static_cast<char>(payload[i] ^ mask[i % mask.size()]);
  return frame;
}

std::string counting_text(std::size_t bytes) {
  std::string text;
  for (int number = 0; text.size() < bytes; ++number) text += std::to_string(number);
  return text.substr(0, bytes);
}

/// The whole messages and control frames in `bytes`, when they arrive `read_bytes` at a time.
Taken read_all(std::string_view bytes, std::size_t read_bytes = SIZE_MAX) {
  FrameReader reader;
  Taken taken;
  std::string message;
  std::string left;
  while (!bytes.empty()) {
    left += bytes.substr(0, read_bytes);
    bytes.remove_prefix(std::min(read_bytes, bytes.size()));
    // It has no spare room, so that a sanitizer sees a read past its end.
    std::vector<char> input(left.begin(), left.end());
    std::span<char> rest(input);
    while (const auto piece = reader.take(rest)) {
      if (piece->kind == Kind::text || piece->kind == Kind::binary) {
        message += piece->payload;
        if (piece->ends_message) taken.emplace_back(piece->kind, std::exchange(message, {}));
      } else {
        taken.emplace_back(piece->kind, piece->payload);
      }
      if (piece->kind == Kind::broken) return taken;
    }
    left.assign(rest.begin(), rest.end());
  }
  return taken;
}

TEST(WebSocketFrames, TheExamplesOfTheRfcAreReadAndWritten) {
  EXPECT_EQ(read_all("\x81\x85\x37\xfa\x21\x3d\x7f\x9f\x4d\x51\x58"), (Taken{{Kind::text, "Hello"}}));
  EXPECT_EQ(read_all("\x8a\x85\x37\xfa\x21\x3d\x7f\x9f\x4d\x51\x58"), (Taken{{Kind::pong, "Hello"}}));
  EXPECT_EQ(frame_header(Opcode::text, 5), "\x81\x05");
  EXPECT_EQ(frame_header(Opcode::binary, 256), "\x82\x7e\x01\x00"s);
  EXPECT_EQ(frame_header(Opcode::binary, 65536), "\x82\x7f\0\0\0\0\0\x01\0\0"s);
}

TEST(WebSocketFrames, MessagesOfEachLengthSurviveAnyCutIntoReads) {
  std::string bytes;
  Taken sent;
  for (const std::size_t length : {0, 1, 15, 16, 17, 125, 126, 127, 65535, 65536, 0}) {
    sent.emplace_back(Kind::text, counting_text(length));
    bytes += client_frame(0x81, sent.back().second);
  }
  for (const std::size_t read_bytes : {1, 3, 17, 18, 19, 2048, 1'000'000}) {
    EXPECT_EQ(read_all(bytes, read_bytes), sent) << read_bytes;
  }
}

TEST(WebSocketFrames, ControlFramesMayComeBetweenTheFragmentsOfAMessage) {
  const std::string bytes = client_frame(0x01, "one ") + client_frame(0x89, counting_text(125)) +
                            client_frame(0x00, "") + client_frame(0x00, "two") + client_frame(0x8a, "") +
                            client_frame(0x80, "") + client_frame(0x02, "\xff") + client_frame(0x80, "\xfe") +
                            client_frame(0x88, "");
  const Taken expected{{Kind::ping, counting_text(125)},
                       {Kind::pong, ""},
                       {Kind::text, "one two"},
                       {Kind::binary, "\xff\xfe"},
                       {Kind::close, ""}};
  for (std::size_t read_bytes = 1; read_bytes <= bytes.size(); ++read_bytes) {
    EXPECT_EQ(read_all(bytes, read_bytes), expected) << read_bytes;
  }
}

TEST(WebSocketFrames, WhatTheRfcForbidsIsBroken) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"no mask", "\x81\x02{}"},
      {"an extension's bit", client_frame(0xc1, "{}")},
      {"a reserved opcode", client_frame(0x83, "")},
      {"a reserved control opcode", client_frame(0x8b, "")},
      {"a continuation of nothing", client_frame(0x80, "{}")},
      {"a message within a message", client_frame(0x01, "{") + client_frame(0x81, "}")},
      {"a fragmented ping", client_frame(0x09, "")},
      {"a long ping", client_frame(0x89, counting_text(126))},
      {"2 bytes for a length of 125", "\x81\xfe\0\x7dmask"s},
      {"8 bytes for a length of 65,535", "\x81\xff\0\0\0\0\0\0\xff\xffmask"s},
      {"a length of 2^63", "\x81\xff\x80\0\0\0\0\0\0\0mask"s},
  };
  for (const auto& [fault, bytes] : faults) EXPECT_EQ(read_all(bytes), (Taken{{Kind::broken, ""}})) << fault;
}

TEST(WebSocketFrames, HowGarbledBytesAreCutMakesNoDifference) {
  const std::string valid = client_frame(0x01, "one") + client_frame(0x89, "ping") +
                            client_frame(0x80, counting_text(130)) + client_frame(0x81, "") + client_frame(0x88, "");
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string bytes = valid;
    for (int change = 0; change < 3; ++change) bytes[random() % bytes.size()] = static_cast<char>(random());
    ASSERT_EQ(read_all(bytes, 1 + random() % 20), read_all(bytes)) << round;
  }
}

TEST(WebSocketFrames, ACloseIsAnsweredWithItsOwnCodeIfThatMayBeSent) {
  const auto answer_to = [](int code, const std::string& reason = "") {
    return static_cast<int>(answer_to_close(close_payload(static_cast<CloseCode>(code)) + reason));
  };
  for (const int code : {1000, 1003, 1007, 1014, 3000, 4999}) EXPECT_EQ(answer_to(code, "再见"), code);
  for (const int code : {0, 999, 1004, 1005, 1006, 1015, 2999, 5000}) EXPECT_EQ(answer_to(code), 1002) << code;
  EXPECT_EQ(answer_to(1000, "\xff"), 1007);
  EXPECT_EQ(answer_to_close(""), CloseCode::normal);
  EXPECT_EQ(answer_to_close("\x03"), CloseCode::protocol_error);
}

}  // namespace
}  // namespace bida::server
