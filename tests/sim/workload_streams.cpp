// Bots that stream their replies, and the devices that follow them. The pieces and `stream.follow` go as raw
// queries, so that some are ones that the SDK would never send.

#include "workload.hpp"

namespace bida::sim {

Workload::Frame Workload::StreamedReply::frame(std::string_view type, const std::string& user) const {
  Frame started(type);
  started.string("chat", !group.empty() ? group : "user:" + (user == writer ? recipient : writer)).integer("seq", seq);
  return started;
}

void Workload::use_streams(Device& device) {
  std::optional<StreamedReply> reply = some_stream();
  if (!reply || dice_.chance(0.15)) {
    Frame frame("send");
    frame.string("chat", some_chat()).boolean("streaming", true);
    if (dice_.chance(0.4)) add_content(frame);
    submit(device, {frame.take()});
    world_.run_for(dice_.between(0, 400));
    reply = some_stream();
  }
  if (!reply) return;
  if (reply->writer == caller_ || dice_.chance(caller_ == admin_user ? 0.5 : 0.05)) return write_stream(device, *reply);
  follow_stream(device, *reply);
}

std::optional<Workload::StreamedReply> Workload::some_stream() {
  const Reference& known = oracle_.present();
  const bool may_have_ended = dice_.chance(0.25);
  std::vector<StreamedReply> replies;
  for (const auto& [key, chat] : known.chats) {
    if (!chat.involved.contains(caller_) && (caller_ != admin_user || chat.group.empty())) continue;
    for (const std::size_t place : chat.messages) {
      const KnownMessage& message = known.messages[place];
      if (may_have_ended ? !message.streamed : !message.is_streaming()) continue;
      const std::string recipient =
          chat.group.empty() ? chat.name_for(message.from).substr(std::string_view("user:").size()) : "";
      replies.push_back({message.id, message.seq, message.from, chat.group, recipient});
    }
  }
  if (replies.empty()) return std::nullopt;
  return dice_.pick(replies);
}

void Workload::follow_stream(Device& device, const StreamedReply& reply) {
  ask(device, reply.frame("stream.follow", device.user()).take());
}

// The pauses add up to more than a timeout now and then. The faults that strike before an app's action do so between
// these bursts, and all others during them too.
void Workload::write_stream(Device& device, const StreamedReply& reply) {
  const auto timeout_ms = static_cast<Millis>(world_.plan.limits().stream_timeout_ms);
  const Millis longest_pause_ms = std::min<Millis>(dice_.one_of<Millis>({5, 100, timeout_ms}), 4'000);
  for (std::uint64_t pieces = dice_.below(5); pieces > 0; --pieces) {
    if (dice_.chance(0.5)) follow_stream(dice_.pick(devices_), reply);
    Frame piece = reply.frame("stream", caller_ == admin_user ? reply.writer : caller_);
    if (caller_ == admin_user && reply.writer != caller_) piece.string("as", reply.writer);
    ask(device, piece.string("text", next_piece(reply)).take());
    world_.run_for(dice_.between(0, longest_pause_ms));
  }
  if (dice_.chance(0.4)) submit(device, {end_of_stream(reply)});
}

std::string Workload::next_piece(const StreamedReply& reply) {
  std::string& text = texts_so_far_[reply.id];
  // These stand for a piece that comes late, one that only keeps the stream alive, and one that a check has rewritten.
  if (dice_.chance(0.1)) return text.substr(0, text.size() / 2);
  if (dice_.chance(0.1)) return text;
  if (!text.empty() && dice_.chance(0.1)) text.front() = text.front() == '*' ? '#' : '*';
  return text += " w" + std::to_string(++serial_);
}

std::string Workload::end_of_stream(const StreamedReply& reply) {
  if (dice_.chance(0.15)) return reply.frame("recall", caller_).take();
  Frame edit = reply.frame("edit", caller_);
  const bool gives_up = dice_.chance(0.25);
  if (!gives_up || dice_.chance(0.5)) add_content(edit);
  return edit.flag("interrupted", gives_up).take();
}

}  // namespace bida::sim
