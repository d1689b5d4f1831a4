#include "client/core/excerpt.hpp"

#include <iterator>

namespace bida::client {

Excerpt::Excerpt(Page page) : has_older_(page.has_older), has_newer_(page.has_newer) {
  add_newer(std::move(page));
}

const Message* Excerpt::find(std::uint64_t seq) const {
  if (seq < first_seq() || seq - first_seq() >= messages_.size()) return nullptr;
  return &messages_[seq - first_seq()];
}

void Excerpt::add_older(Page page) {
  std::move(page.messages.rbegin(), page.messages.rend(), std::front_inserter(messages_));
  has_older_ = page.has_older;
  while (messages_.size() > max_messages) {
    messages_.pop_back();
    has_newer_ = true;
  }
}

void Excerpt::add_newer(Page page) {
  std::move(page.messages.begin(), page.messages.end(), std::back_inserter(messages_));
  has_newer_ = page.has_newer;
  while (messages_.size() > max_messages) {
    messages_.pop_front();
    has_older_ = true;
  }
}

bool Excerpt::apply(const Json& event, std::string_view me) {
  if (event["type"].string() == "message") return add_message(event, me);
  if (const auto seq = event["expired"].integer()) return drop_through(*seq);
  const std::uint64_t seq = number_of(event["seq"]);
  return find(seq) != nullptr && apply_to_message(messages_[seq - first_seq()], event);
}

bool Excerpt::is_stranded_by(const Json& event) const {
  const auto expired = event["expired"].integer();
  return expired && has_newer_ && last_seq() <= *expired;
}

bool Excerpt::drop_through(std::uint64_t seq) {
  if (messages_.empty() || first_seq() > seq + 1) return false;
  while (!messages_.empty() && first_seq() <= seq) messages_.pop_front();
  has_older_ = false;
  return true;
}

// A full excerpt stops following the chat, since dropping its oldest message could take away what the user is reading.
bool Excerpt::add_message(const Json& event, std::string_view me) {
  if (has_newer_) return false;
  const bool joins = messages_.empty() || number_of(event["seq"]) == last_seq() + 1;
  if (joins && messages_.size() < max_messages) {
    messages_.push_back(read_message(event, event["chat"].string(), me));
  } else {
    has_newer_ = true;
  }
  return true;
}

}  // namespace bida::client
