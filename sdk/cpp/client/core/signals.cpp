#include "client/core/signals.hpp"

#include "protocol/names.hpp"

namespace bida::client {
namespace {

constexpr std::int64_t typing_repeat_ms = 3'000;
constexpr std::int64_t typing_lifetime_ms = 6'000;
constexpr std::size_t max_typists = 256;

}  // namespace

void Signals::type(Now now, const std::string& chat, bool on) {
  if (!protocol::ChatName::parse(chat) || !protocol::is_utf8(chat)) return;
  std::erase_if(announced_at_ms_, [&](const auto& told) { return now.steady_ms - told.second >= typing_lifetime_ms; });
  const auto told = announced_at_ms_.find(chat);
  if (told == announced_at_ms_.end()) {
    if (!on || announced_at_ms_.size() >= max_typists) return;
  } else if (on && now.steady_ms - told->second < typing_repeat_ms) {
    return;
  }
  if (on) {
    announced_at_ms_[chat] = now.steady_ms;
  } else {
    announced_at_ms_.erase(told);
  }
  if (unsent_typing_.size() < max_typists) unsent_typing_[chat] = on;
}

Status Signals::watch(const std::vector<std::string>& users) {
  if (users.size() > limits_.watched_users) {
    return Error{"too_large", "at most " + std::to_string(limits_.watched_users) + " users can be watched"};
  }
  for (const std::string& user : users) {
    if (protocol::is_valid_id(user) && protocol::is_utf8(user)) continue;
    return Error{"invalid", "a user id must be " + std::string(protocol::id_rule)};
  }
  watched_ = users;
  watch_unsent_ = true;
  return Done{};
}

void Signals::on_welcome() {
  announced_at_ms_.clear();
  unsent_typing_.clear();
  watch_unsent_ = !watched_.empty();
}

void Signals::on_typing(Now now, const Json& frame) {
  const Typist typist{text_of(frame["chat"]), text_of(frame["from"])};
  if (!frame["on"].boolean()) {
    end_typing(typist);
    return;
  }
  if (!typing_until_ms_.contains(typist)) {
    if (typing_until_ms_.size() >= max_typists) return;
    notices_.add(Typing{typist.first, typist.second, true});
  }
  typing_until_ms_[typist] = now.steady_ms + typing_lifetime_ms;
}

void Signals::on_message(const Json& event, std::string_view me) {
  if (typing_until_ms_.empty() && announced_at_ms_.empty()) return;
  const Typist author{text_of(event["chat"]), text_of(event["from"])};
  if (author.second == me) announced_at_ms_.erase(author.first);
  end_typing(author);
}

std::int64_t Signals::tick(Now now) {
  std::int64_t next_ms = never;
  for (auto entry = typing_until_ms_.begin(); entry != typing_until_ms_.end();) {
    const auto [typist, until_ms] = *entry;
    ++entry;  // end_typing() erases the one before.
    if (until_ms <= now.steady_ms) {
      end_typing(typist);
    } else {
      next_ms = std::min(next_ms, until_ms);
    }
  }
  return next_ms;
}

std::vector<std::string> Signals::take_frames() {
  std::vector<std::string> frames;
  for (const auto& [chat, on] : unsent_typing_) {
    frames.push_back(protocol::ObjectWriter("typing").string("chat", chat).boolean("on", on).take());
  }
  unsent_typing_.clear();
  if (watch_unsent_) frames.push_back(protocol::ObjectWriter("watch").strings("users", watched_).take());
  watch_unsent_ = false;
  return frames;
}

void Signals::end_typing(const Typist& typist) {
  if (typing_until_ms_.erase(typist) > 0) notices_.add(Typing{typist.first, typist.second, false});
}

}  // namespace bida::client
