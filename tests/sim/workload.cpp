#include "workload.hpp"

namespace bida::sim {
namespace {

/// A recall of the message that an edit is about.
std::string recall_after(const std::string& edit_frame) {
  const protocol::Json edit = protocol::Json::parse(edit_frame).value();
  protocol::ObjectWriter recall("recall");
  return recall.string("chat", edit["chat"].string()).json("seq", edit["seq"].dump()).take();
}

}  // namespace

void Workload::act(Device& device) {
  actor_ = caller_ = device.user();
  const std::uint64_t roll = dice_.below(100);
  if (roll < 76) return submit(device);
  if (roll < 85) return device.follow(some_chat(), dice_.chance(0.85));
  if (roll < 92) return query(device);
  if (roll < 96) return signal(device);
  handle_failure(device);
}

void Workload::submit(Device& device) {
  std::vector<Result<std::string>> frames;
  std::optional<std::size_t> bad;
  do {
    if (dice_.chance(0.02) && !bad) {
      bad = frames.size();
      frames.emplace_back(bad_frame());
    } else {
      frames.emplace_back(dice_.chance(0.07) ? reused_id_frame() : write_frame());
      // Edits of one message that wait in the outbox together build on each other.
      const std::string frame = *frames.back();
      while (frame.starts_with(R"({"type":"edit")") && dice_.chance(0.3)) frames.emplace_back(frame);
      if (frame.starts_with(R"({"type":"edit")") && dice_.chance(0.2)) frames.emplace_back(recall_after(frame));
    }
  } while (dice_.chance(0.25));

  device.use([&](client::Core& core, client::Now now) {
    const std::vector<Result<std::string>> results = core.submit(now, frames);
    for (std::size_t index = 0; index < frames.size(); ++index) {
      const std::string& code = results[index].error().code;
      if (code == "storage") return;
      // A good request may be over a limit that this seed has set low, or use an id that is still in the outbox.
      const bool excused = code.empty() || code == "too_large" || code == "id_conflict";
      require(index == bad ? !code.empty() : excused, "rule 6: ", *frames[index], " was met with '", code, "'");
      if (!code.empty()) world_.reach(Path::refused_before_outbox);
    }
  });
}

void Workload::query(Device& device) {
  device.use([&](client::Core& core, client::Now) {
    if (dice_.chance(0.15)) {
      core.loader().load_blocks();
    } else if (dice_.chance(0.4)) {
      const std::string chat = some_chat();
      core.loader().load_older(chat, 1 + dice_.below(4));
    } else {
      core.loader().pass_through(protocol::Json::parse(query_frame()).value());
    }
  });
}

void Workload::signal(Device& device) {
  device.use([&](client::Core& core, client::Now now) {
    if (dice_.chance(0.5)) return core.signals().type(now, some_chat(), true);
    core.signals().watch(some_users()).value();
  });
}

void Workload::handle_failure(Device& device) {
  if (device.contents().outbox.empty()) return;
  const client::OutboxEntry entry = dice_.pick(device.contents().outbox).second;
  device.use([&](client::Core& core, client::Now now) {
    if (dice_.chance(0.3)) {
      require(!core.discard(entry.id) || entry.state == State::failed, "a request was discarded that had not failed");
    } else if (const Result<std::string> id = core.retry(now, entry.id)) {
      require((*id != entry.id) == (entry.state == State::failed), "only a failed request is retried with a new id");
      if (entry.state == State::failed) world_.reach(Path::failed_request_retried);
    }
  });
}

}  // namespace bida::sim
