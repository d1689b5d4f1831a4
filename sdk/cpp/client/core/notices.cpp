#include "client/core/notices.hpp"

#include <algorithm>
#include <utility>

#include "protocol/limits.hpp"

namespace bida::client {
namespace {

constexpr std::size_t max_notice_bytes = 4 * protocol::mib;
constexpr std::size_t plain_notice_bytes = 512;
constexpr std::size_t max_changed_names = 1024;

std::size_t weight_of(const Notice& notice) {
  if (const auto* event = std::get_if<Event>(&notice)) return plain_notice_bytes + event->json.size();
  if (const auto* failure = std::get_if<Failure>(&notice)) return plain_notice_bytes + 2 * failure->json.size();
  return plain_notice_bytes;
}

}  // namespace

Notice Notices::Queue::pop() {
  Notice oldest = std::move(notices.front().notice);
  notices.pop_front();
  bytes -= weight_of(oldest);
  return oldest;
}

void Notices::add(Notice notice) {
  Queue& queue = queues_[notice.index()];
  queue.bytes += weight_of(notice);
  queue.notices.push_back({++last_number_, std::move(notice)});
  while (queue.bytes > max_notice_bytes) queue.pop();
}

void Notices::everything_changed() {
  changes().everything = true;
  chat_list_changed();
  blocks_changed();
  outbox_changed();
}

void Notices::forget_content(std::string_view chat, std::uint64_t first_seq, std::uint64_t last_seq) {
  Queue& events = queue_of<Event>();
  std::erase_if(events.notices, [&](const NumberedNotice& queued) {
    const auto& event = std::get<Event>(queued.notice);
    if (event.seq < first_seq || event.seq > last_seq || (!chat.empty() && event.chat != chat)) return false;
    const bool updates_message = event.type == "updated" && event.seq != 0;
    if (event.type != "message" && event.type != "edited" && !updates_message) return false;
    events.bytes -= weight_of(queued.notice);
    return true;
  });
}

void Notices::forget_all_content() {
  queue_of<Event>() = {};
  queue_of<Failure>() = {};
}

void Notices::absorb(Notices& later) {
  while (auto notice = later.take()) add(std::move(*notice));
  const auto added = later.take_changes();
  if (!added) return;
  Changes& all = changes();
  all.everything |= added->everything;
  all.chat_list |= added->chat_list;
  all.blocks |= added->blocks;
  all.outbox |= added->outbox;
  all.rights |= added->rights;
  for (const auto& user : added->profiles) profile_changed(user);
  for (const auto& chat : added->messages) messages_changed(chat);
  for (const auto& chat : added->members) members_changed(chat);
}

std::optional<Notice> Notices::take() {
  Queue* oldest = nullptr;
  for (Queue& queue : queues_) {
    if (queue.notices.empty()) continue;
    if (oldest == nullptr || queue.notices.front().number < oldest->notices.front().number) oldest = &queue;
  }
  if (oldest == nullptr) return std::nullopt;
  return oldest->pop();
}

std::vector<NumberedNotice> Notices::peek(std::size_t limit) const {
  std::vector<const NumberedNotice*> oldest;
  for (const Queue& queue : queues_) {
    for (std::size_t i = 0; i < std::min(limit, queue.notices.size()); ++i) oldest.push_back(&queue.notices[i]);
  }
  std::sort(oldest.begin(), oldest.end(), [](const auto* a, const auto* b) { return a->number < b->number; });
  oldest.resize(std::min(limit, oldest.size()));
  std::vector<NumberedNotice> copies;
  copies.reserve(oldest.size());
  for (const NumberedNotice* notice : oldest) copies.push_back(*notice);
  return copies;
}

void Notices::drop_through(std::uint64_t number) {
  for (Queue& queue : queues_) {
    while (!queue.notices.empty() && queue.notices.front().number <= number) queue.pop();
  }
}

std::optional<Changes> Notices::take_changes() {
  return std::exchange(changes_, std::nullopt);
}

void Notices::mark(std::set<std::string>& names, const std::string& name) {
  if (names.size() < max_changed_names) {
    names.insert(name);
  } else {
    everything_changed();
  }
}

}  // namespace bida::client
