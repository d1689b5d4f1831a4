#include "bench/bida_wire.hpp"

#include <charconv>
#include <random>
#include <utility>

#include "protocol/json.hpp"
#include "protocol/limits.hpp"

namespace bida::bench {
namespace {

// RFC 6455, section 5.2.
constexpr unsigned final_text_frame = 0x81;
constexpr unsigned masked = 0x80;
constexpr std::size_t length_in_2_bytes = 126;
constexpr std::size_t length_in_8_bytes = 127;

constexpr std::string_view frame_start = R"({"type":")";
/// Leaves room for one more frame of any size within the server's limit on a WebSocket message.
constexpr std::size_t full_message_bytes = protocol::Limits().frame_bytes / 2;
/// A UUIDv7's 12 bits after its milliseconds count the ids made within one.
constexpr unsigned id_counter_bits = 12;

std::uint64_t random_bits() {
  thread_local std::mt19937_64 generator(std::random_device{}());
  return generator();
}

void append_hex(std::string& out, std::uint64_t value, unsigned digits) {
  while (digits-- > 0) out += "0123456789abcdef"[(value >> (4 * digits)) & 0xfU];
}

void append_big_endian(std::string& out, std::uint64_t value, unsigned bytes) {
  while (bytes-- > 0) out += static_cast<char>(value >> (8 * bytes));
}

std::size_t search(std::string_view text, std::string_view wanted, std::size_t from = 0) {
  const void* found = memmem(text.data() + from, text.size() - from, wanted.data(), wanted.size());
  return found == nullptr ? text.size() : static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
}

std::string server_said(std::string_view frame) {
  return "the server said " + whole_frame(frame);
}

}  // namespace

std::string whole_frame(std::string_view frame) {
  return std::string(frame_start) + std::string(frame.substr(0, frame.rfind('}') + 1));
}

std::uint64_t number_after(std::string_view json, std::string_view quoted_name) {
  std::uint64_t number = 0;
  const std::size_t at = search(json, quoted_name) + quoted_name.size() + 1;
  if (at < json.size()) std::from_chars(json.begin() + at, json.end(), number);
  return number;
}

std::string_view string_after(std::string_view json, std::string_view quoted_name) {
  json.remove_prefix(std::min(json.size(), search(json, quoted_name) + quoted_name.size() + 2));
  return json.substr(0, json.find('"'));
}

BidaWire::BidaWire(Loop& loop, Setup setup, std::size_t user, Observer& observer)
    : Link(loop, setup.endpoint), setup_(std::move(setup)), user_(user), observer_(observer) {
  handshake_ = "GET /v1/ws HTTP/1.1\r\nHost: " + setup_.endpoint.host +
               "\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
               "Sec-WebSocket-Key: YmlkYSBiZW5jaG1hcmsgIQ==\r\n\r\n";
  begin_frame(R"({"type":"hello","token":")");
  frames_.append(setup_.token).append(1, '"');
  if (!setup_.after.empty()) frames_.append(R"(,"after":)").append(setup_.after);
  frames_ += '}';
}

void BidaWire::begin_frame(std::string_view start) {
  if (frames_.size() >= full_message_bytes) end_message(full_messages_);
  frames_.append(1, frames_.empty() ? '[' : ',').append(start);
  want_output();
}

void BidaWire::append_new_id() {
  if (setup_.random_ids) {
    append_hex(frames_, random_bits(), 16);
    append_hex(frames_, random_bits(), 16);
    return;
  }
  const auto now_ms = std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
  id_clock_ = std::max(id_clock_ + 1, static_cast<std::uint64_t>(now_ms) << id_counter_bits);
  const std::uint64_t noise = random_bits();
  append_hex(frames_, id_clock_ >> 28U, 8);
  append_hex(frames_ += '-', id_clock_ >> id_counter_bits, 4);
  append_hex(frames_ += "-7", id_clock_, 3);
  append_hex(frames_ += "-8", noise >> 48U, 3);
  append_hex(frames_ += '-', noise, 12);
}

void BidaWire::send(std::string_view text) {
  begin_frame(R"({"type":"send","id":")");
  append_new_id();
  frames_.append(R"(","chat":")").append(setup_.chat).append(R"(","text":")").append(text).append(R"("})");
}

void BidaWire::request(std::string_view fields) {
  begin_frame(R"({"id":")");
  append_new_id();
  frames_.append(R"(",)").append(fields).append(1, '}');
}

void BidaWire::keep_alive() {
  begin_frame(R"({"type":"ping"})");
}

void BidaWire::fill_output(std::string& out) {
  if (!upgraded_) {
    out += handshake_;
    handshake_.clear();
    return;
  }
  if (cursor_.pos > acked_pos_) {
    begin_frame(R"({"type":"ack","pos":)");
    protocol::append_integer(frames_, cursor_.pos);
    acked_pos_ = cursor_.pos;
    frames_ += '}';
  }
  out += full_messages_;
  full_messages_.clear();
  end_message(out);
}

void BidaWire::end_message(std::string& out) {
  if (frames_.empty()) return;
  frames_ += ']';
  const std::size_t size = frames_.size();
  const std::size_t length = size < length_in_2_bytes ? size
                             : size <= UINT16_MAX     ? length_in_2_bytes
                                                      : length_in_8_bytes;
  out += static_cast<char>(final_text_frame);
  out += static_cast<char>(masked | length);
  if (length >= length_in_2_bytes) append_big_endian(out, size, length == length_in_2_bytes ? 2 : 8);
  // A mask of zeros costs the generator nothing, and the server as much as any other.
  out.append(4, '\0').append(frames_);
  frames_.clear();
}

std::size_t BidaWire::handle_input(std::string_view bytes) {
  std::size_t used = 0;
  if (!upgraded_) {
    constexpr std::string_view end_of_head = "\r\n\r\n";
    if (bytes.find(end_of_head) == std::string_view::npos) return 0;
    if (!bytes.starts_with("HTTP/1.1 101")) throw std::runtime_error("the server refused the WebSocket handshake");
    used = bytes.find(end_of_head) + end_of_head.size();
    upgraded_ = true;
    want_output();
  }
  while (bytes.size() - used >= 2) {
    std::size_t size = static_cast<unsigned char>(bytes[used + 1]);
    const std::size_t header = size < length_in_2_bytes ? 2 : size == length_in_2_bytes ? 4 : 10;
    if (bytes.size() - used < header) break;
    if (header > 2) size = 0;
    for (std::size_t i = 2; i < header; ++i) size = size << 8U | static_cast<unsigned char>(bytes[used + i]);
    if (bytes.size() - used - header < size) break;
    const std::string_view array = bytes.substr(used + header, size);
    for (std::size_t at = search(array, frame_start); at < array.size();) {
      const std::size_t start = at + frame_start.size();
      at = search(array, frame_start, start);
      handle_frame(array.substr(start, at - start));
    }
    used += header + size;
  }
  return used;
}

void BidaWire::handle_frame(std::string_view frame) {
  if (frame.starts_with("ok")) {
    check_ok(frame);
    return observer_.on_confirmed(user_);
  }
  if (frame.starts_with("error")) {
    if (!accepts_error(string_after(frame, R"("code")"))) throw std::runtime_error(server_said(frame));
    return observer_.on_confirmed(user_);
  }
  if (frame.starts_with("bye")) return handle_loss(server_said(frame));
  const std::uint64_t pos = number_after(frame, R"("pos")");
  if (frame.starts_with("welcome")) {
    if (!string_after(frame, R"("reset")").empty()) throw std::runtime_error("the server refused a device's cursor");
    cursor_ = {pos, number_after(frame, R"("at")")};
    acked_pos_ = pos;
    return observer_.on_ready(user_);
  }
  if (pos == 0) return check_signal(frame);
  want_output();
  if (pos <= cursor_.pos) {
    // Pushed again because our acknowledgement was slow: drop it and acknowledge again, as any client does.
    acked_pos_ = 0;
    return;
  }
  if (pos != cursor_.pos + 1) throw std::runtime_error("the server skipped a position of an inbox");
  cursor_ = {pos, number_after(frame, R"("at")")};
  if (!frame.starts_with("message")) return;
  check_message(frame);
  observer_.on_received(user_, string_after(frame, R"("text")"));
}

}  // namespace bida::bench
