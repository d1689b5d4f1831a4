#include "client/core/profile_loader.hpp"

#include <algorithm>

#include "client/core/outbox.hpp"

namespace bida::client {
namespace {

/// However often profiles change, they are asked for again only this often.
constexpr std::int64_t profile_refresh_ms = 1'000;

Status check_user(const std::string& user) {
  if (protocol::is_valid_id(user) && protocol::is_utf8(user)) return Done{};
  return Error{"invalid", "a user id must be " + std::string(protocol::id_rule)};
}

}  // namespace

Result<std::optional<Profile>> ProfileLoader::show(const std::string& user) {
  if (const Status checked = check_user(user); !checked) return checked.error();
  Interest& interest = want(user);
  std::optional<Profile> profile = read_profile(ledger_, user);
  // The store has made room for others.
  if (interest.given && !profile) {
    interest.given = false;
    outdate(user);
    has_new_interests_ = true;
  }
  return profile;
}

Status ProfileLoader::load(const std::vector<std::string>& users) {
  if (users.size() > limits_.followed_profiles) {
    return Error{"too_large",
                 "at most " + std::to_string(limits_.followed_profiles) + " profiles can be loaded at once"};
  }
  for (const std::string& user : users) {
    if (Status checked = check_user(user); !checked) return checked;
  }
  for (const std::string& user : users) {
    want(user);
    due_.insert(user);
  }
  return Done{};
}

std::optional<Status> ProfileLoader::outcome(const std::vector<std::string>& users) const {
  Status all = Done{};
  for (const std::string& user : users) {
    if (due_.contains(user) || batch_.contains(user)) return std::nullopt;
    const auto interest = wanted_.find(user);
    if (interest != wanted_.end() && !interest->second.refusal.code.empty()) all = interest->second.refusal;
  }
  return all;
}

ProfileLoader::Interest& ProfileLoader::want(const std::string& user) {
  if (const auto known = wanted_.find(user); known != wanted_.end()) {
    by_age_.splice(by_age_.end(), by_age_, known->second.place);
    return known->second;
  }
  while (!by_age_.empty() && wanted_.size() >= limits_.followed_profiles) {
    for (auto* users : {&due_, &outdated_, &left_out_}) users->erase(by_age_.front());
    wanted_.erase(by_age_.front());
    by_age_.pop_front();
  }
  due_.insert(user);
  has_new_interests_ = true;
  return wanted_[user] = {.place = by_age_.insert(by_age_.end(), user)};
}

void ProfileLoader::on_changed(const Json& frame) {
  if (frame["users"].is_null()) outdated_.insert(by_age_.begin(), by_age_.end());
  for (const std::string& user : texts_of(frame["users"])) outdate(user);
}

void ProfileLoader::on_event(const Json& event, Outdated outdated) {
  // The chat is new here, or other members of it can be seen.
  if (outdated > Outdated::entry) outdated_.merge(left_out_);
  const std::string_view type = event["type"].string();
  if (type == "message") {
    outdate_if_left_out(text_of(event["from"]));
  } else if (type == "members") {
    const std::vector<std::string> removed = texts_of(event["removed"]);
    // Those who shared only this group with the user are no longer known.
    if (std::ranges::count(removed, ledger_.meta().user) > 0) return doubt_all();
    for (const std::string& user : removed) {
      outdate(user);
      if (!wanted_.contains(user)) drop_profile(ledger_, user);
    }
  } else if (type == "invalidated" && event["cleared"].is_null() && event["expired"].is_null() &&
             event["chat"].string().starts_with("group:")) {
    doubt_all();
  }
}

// The doubt is saved, since this run may end before the answers come.
void ProfileLoader::doubt_all() {
  ledger_.edit_meta().doubts_profiles = drop_unwanted();
  for (const std::string& user : by_age_) {
    if (!due_.contains(user)) outdated_.insert(user);
  }
}

bool ProfileLoader::drop_unwanted() {
  bool any_left = false;
  for (const std::string& user : ledger_.read().users_with_profiles()) {
    if (user == ledger_.meta().user) continue;
    if (wanted_.contains(user)) {
      any_left = true;
    } else {
      drop_profile(ledger_, user);
    }
  }
  return any_left;
}

void ProfileLoader::outdate(const std::string& user) {
  if (wanted_.contains(user)) outdated_.insert(user);
}

void ProfileLoader::outdate_if_left_out(const std::string& user) {
  if (left_out_.contains(user)) outdated_.insert(user);
}

void ProfileLoader::on_disconnect() {
  if (!std::exchange(has_asked_, false)) return;
  end_batch();
  outdated_.clear();
  left_out_.clear();
  due_.insert(by_age_.begin(), by_age_.end());
}

void ProfileLoader::advance(Now now, bool online) {
  has_new_interests_ = false;
  if (!online) return;
  if (now.steady_ms >= deadline_ms()) {
    due_.merge(outdated_);
    outdated_.clear();
    next_refresh_ms_ = now.steady_ms + profile_refresh_ms;
  }
  if (ticket_ != 0 || due_.empty()) return;
  do {
    batch_.insert(due_.extract(due_.begin()));
  } while (!due_.empty() && batch_.size() < limits_.request_profiles);
  const std::string query = protocol::ObjectWriter("profiles").strings("users", {batch_.begin(), batch_.end()}).take();
  ticket_ = loader_.load_page(parse_stored(query), [this](const Json& answer) { take_answer(answer); });
  has_asked_ = true;
}

// If the transaction fails the connection ends, and the next one asks about everyone again.
void ProfileLoader::take_answer(const Json& answer) {
  std::set<std::string> given;
  for (const Json& profile : answer["profiles"].items()) {
    save_profile(ledger_, profile);
    given.insert(text_of(profile["user"]));
  }
  for (const std::string& user : batch_) {
    const bool is_left_out = !is_refusal(answer) && !given.contains(user);
    if (is_left_out) drop_profile(ledger_, user);
    const auto interest = wanted_.find(user);
    if (interest == wanted_.end()) continue;
    interest->second.given = given.contains(user);
    interest->second.refusal = error_of(answer);
    left_out_.erase(user);
    if (is_left_out) left_out_.insert(user);
  }
  if (ledger_.meta().doubts_profiles && !is_refusal(answer) && due_.empty() && outdated_.empty()) {
    drop_unwanted();  // Some may have made way for others before their turn came.
    ledger_.edit_meta().doubts_profiles = false;
  }
  ledger_.after_commit([this] { end_batch(); });
}

void ProfileLoader::end_batch() {
  loader_.release(std::exchange(ticket_, 0));
  batch_.clear();
}

}  // namespace bida::client
