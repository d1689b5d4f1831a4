#include "client/core/notices.hpp"

#include <utility>

#include "protocol/limits.hpp"

namespace bida::client {
namespace {

constexpr std::size_t max_notice_bytes = 4 * protocol::mib;
constexpr std::size_t plain_notice_bytes = 512;
constexpr std::size_t max_changed_chats = 1024;

std::size_t weight_of(const Notice& notice) {
  if (const auto* event = std::get_if<Event>(&notice)) return plain_notice_bytes + event->json.size();
  if (const auto* failure = std::get_if<Failure>(&notice)) return plain_notice_bytes + failure->json.size();
  return plain_notice_bytes;
}

}  // namespace

void Notices::add(Notice notice) {
  queue_bytes_ += weight_of(notice);
  queue_.push_back(std::move(notice));
  while (queue_bytes_ > max_notice_bytes) take();
}

void Notices::everything_changed() {
  Changes& all = changes();
  all.everything = all.chat_list = all.blocks = all.outbox = true;
}

void Notices::forget_content(std::string_view chat, std::uint64_t first_seq, std::uint64_t last_seq) {
  std::erase_if(queue_, [&](const Notice& notice) {
    const auto* event = std::get_if<Event>(&notice);
    if (event == nullptr || event->seq < first_seq || event->seq > last_seq || event->chat != chat) return false;
    if (event->type != "message" && event->type != "edited") return false;
    queue_bytes_ -= weight_of(notice);
    return true;
  });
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
  for (const auto& chat : added->messages) messages_changed(chat);
  for (const auto& chat : added->members) members_changed(chat);
}

std::optional<Notice> Notices::take() {
  if (queue_.empty()) return std::nullopt;
  queue_bytes_ -= weight_of(queue_.front());
  std::optional<Notice> oldest(std::move(queue_.front()));
  queue_.pop_front();
  return oldest;
}

std::optional<Changes> Notices::take_changes() {
  return std::exchange(changes_, std::nullopt);
}

void Notices::mark(std::set<std::string>& chats, const std::string& chat) {
  if (chats.size() < max_changed_chats) {
    chats.insert(chat);
  } else {
    everything_changed();
  }
}

}  // namespace bida::client
