#include "parties/device_store.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace bida::sim {

using client::OutboxEntry;

namespace {

template <class Map>
std::optional<typename Map::mapped_type> value_in(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  if (found == map.end()) return std::nullopt;
  return found->second;
}

constexpr auto every_row = [](const auto&, const auto&) { return true; };
constexpr const char* blanked_event = R"({"recalled":true})";

client::QueuedEvent as_event(std::uint64_t number, const DeviceContents::Queued& queued) {
  return {number, queued.json, queued.chat, queued.seq, queued.doubt};
}

}  // namespace

const DeviceContents& DeviceStore::read() {
  if (world_.strikes(Fault::device_statement_failed)) throw client::StoreError("disk I/O error");
  return held_;
}

void DeviceStore::before_write() {
  require(in_transaction_, "rule 4: a device wrote outside a transaction");
  read();
}

void DeviceStore::begin() {
  require(!std::exchange(in_transaction_, true), "a device began a transaction inside another");
}

void DeviceStore::commit() {
  if (world_.now() < full_until_ || world_.strikes(Fault::save_failed)) throw client::StoreError("the disk is full");
  if (world_.strikes(Fault::device_crash_before_save)) throw Crash();
  in_transaction_ = false;
  undo_.clear();
  on_saved_(std::exchange(saved_, {}));
  if (world_.strikes(Fault::device_crash_after_save)) throw Crash();
}

void DeviceStore::rollback() noexcept {
  for (; !undo_.empty(); undo_.pop_back()) undo_.back()();
  in_transaction_ = false;
  saved_ = {};
}

void DeviceStore::erase_everything() {
  erase_all_chats();
  erase_where(held_.outbox, every_row);
  erase_where(held_.refusals, every_row);
  erase_where(held_.blocks, every_row);
  erase_where(held_.profiles, every_row);
  erase_where(held_.queue, every_row);
  saved_.wiped = true;
}

void DeviceStore::put_meta(const client::Meta& meta) {
  before_write();
  undo_.emplace_back([this, old = std::exchange(held_.meta, meta)] { held_.meta = old; });
}

client::OutboxTotals DeviceStore::outbox_totals() {
  client::OutboxTotals totals;
  for (const auto& [order, entry] : read().outbox) {
    totals.last_order = order;
    if (entry.state == State::failed) {
      ++totals.failed;
      totals.failed_bytes += entry.frame.size();
    }
    if (entry.state != State::pending) continue;
    ++totals.pending;
    totals.pending_bytes += entry.frame.size();
  }
  return totals;
}

std::optional<OutboxEntry> DeviceStore::request(Text id) {
  for (const auto& [order, entry] : read().outbox) {
    if (entry.id == id) return entry;
  }
  return std::nullopt;
}

void DeviceStore::add_request(const OutboxEntry& entry) {
  put(held_.outbox, entry.order, entry);
  saved_.added.push_back(entry);
}

void DeviceStore::update_request(const OutboxEntry& entry) {
  if (held_.outbox.at(entry.order).state == State::pending) saved_.settled.push_back(entry);
  put(held_.outbox, entry.order, entry);
}

void DeviceStore::rewrite_request(std::uint64_t order, Text frame) {
  OutboxEntry entry = held_.outbox.at(order);
  entry.frame = frame;
  put(held_.outbox, order, entry);
  saved_.rewritten.push_back(entry);
  world_.reach(Path::edit_rebased);
}

void DeviceStore::erase_request(std::uint64_t order) {
  if (const OutboxEntry& entry = held_.outbox.at(order); entry.state == State::pending) saved_.settled.push_back(entry);
  saved_.erased.push_back(held_.outbox.at(order));
  erase(held_.outbox, order);
}

std::size_t DeviceStore::erase_sent_requests(std::uint64_t through_order) {
  return erase_where(held_.outbox, [&](std::uint64_t order, const OutboxEntry& entry) {
    if (order > through_order || entry.state != State::sent) return false;
    saved_.erased.push_back(entry);
    return true;
  });
}

std::vector<OutboxEntry> DeviceStore::pending_requests(std::uint64_t after_order, std::size_t limit,
                                                       std::size_t limit_bytes) {
  std::vector<OutboxEntry> entries;
  std::size_t bytes = 0;
  for (auto at = read().outbox.upper_bound(after_order); at != held_.outbox.end(); ++at) {
    if (entries.size() == limit || bytes >= limit_bytes) break;
    if (at->second.state == State::pending) bytes += entries.emplace_back(at->second).frame.size();
  }
  return entries;
}

std::vector<OutboxEntry> DeviceStore::failed_requests(std::size_t limit) {
  std::vector<OutboxEntry> entries;
  for (const auto& [order, entry] : read().outbox) {
    if (entry.state == State::failed && entries.size() < limit) entries.push_back(entry);
  }
  return entries;
}

std::optional<OutboxEntry> DeviceStore::first_edit(Text chat, std::uint64_t seq) {
  for (const auto& [order, entry] : read().outbox) {
    if (entry.type == "edit" && entry.state == State::pending && entry.chat == chat && entry.seq == seq) return entry;
  }
  return std::nullopt;
}

std::map<std::string, std::uint64_t> DeviceStore::pending_clears() {
  std::map<std::string, std::uint64_t> clears;
  for (const auto& [order, entry] : read().outbox) {
    if (entry.type != "clear" || entry.state != State::pending) continue;
    clears[entry.chat] = std::max(clears[entry.chat], entry.seq);
  }
  return clears;
}

std::optional<Error> DeviceStore::refusal(Text id) {
  return value_in(read().refusals, std::string(id));
}

std::optional<client::ChatRecord> DeviceStore::chat(Text chat) {
  return value_in(read().chats, std::string(chat));
}

std::vector<std::string> DeviceStore::stale_chats(std::size_t limit) {
  std::vector<std::string> names;
  for (const auto& [name, record] : read().chats) {
    if (record.stale && names.size() < limit) names.push_back(name);
  }
  return names;
}

std::vector<client::ChatRecord> DeviceStore::least_used_chats(std::size_t limit) {
  std::vector<client::ChatRecord> records;
  for (const auto& [name, record] : read().chats) {
    if (record.held_messages > 1) records.push_back(record);
  }
  std::stable_sort(records.begin(), records.end(),
                   [](const auto& a, const auto& b) { return a.used_pos < b.used_pos; });
  records.resize(std::min(limit, records.size()));
  return records;
}

void DeviceStore::erase_chat(Text chat) {
  const auto in_chat = [&](const auto& key, const auto&) { return key.first == chat; };
  erase(held_.chats, std::string(chat));
  erase_where(held_.messages, in_chat);
  erase_where(held_.answered_revs, in_chat);
  erase_where(held_.early_recalls, in_chat);
  erase_members(chat);
}

void DeviceStore::erase_all_chats() {
  erase_where(held_.chats, every_row);
  erase_where(held_.messages, every_row);
  erase_where(held_.answered_revs, every_row);
  erase_where(held_.early_recalls, every_row);
  erase_where(held_.members, every_row);
  saved_.view_dropped = true;
}

std::optional<std::string> DeviceStore::message(Text chat, std::uint64_t seq) {
  return value_in(read().messages, {std::string(chat), seq});
}

// The core only pages backwards.
std::vector<std::string> DeviceStore::messages(Text chat, const Range& range) {
  if (range.after || range.before == 0) unused();
  std::vector<std::string> found;
  for (const auto& [key, json] : read().messages) {
    if (key.first == chat && key.second < range.before) found.push_back(json);
  }
  found.erase(found.begin(), found.end() - static_cast<std::ptrdiff_t>(std::min(found.size(), range.limit)));
  return found;
}

std::uint64_t DeviceStore::oldest_seq(Text chat) {
  const auto oldest = read().messages.lower_bound({std::string(chat), 0});
  return oldest != held_.messages.end() && oldest->first.first == chat ? oldest->first.second : 0;
}

bool DeviceStore::put_message(Text chat, std::uint64_t seq, Text json) {
  const std::size_t count_before = held_.messages.size();
  put(held_.messages, {std::string(chat), seq}, std::string(json));
  return held_.messages.size() > count_before;
}

void DeviceStore::erase_oldest_messages(Text chat, std::uint64_t count) {
  for (std::uint64_t erased = 0; erased < count; ++erased) erase(held_.messages, {std::string(chat), oldest_seq(chat)});
  world_.reach(Path::messages_pruned);
}

std::uint64_t DeviceStore::answered_rev(Text chat, std::uint64_t seq) {
  return value_in(read().answered_revs, {std::string(chat), seq}).value_or(0);
}

void DeviceStore::put_answered_rev(Text chat, std::uint64_t seq, std::uint64_t rev) {
  put(held_.answered_revs, {std::string(chat), seq}, rev);
}

void DeviceStore::put_early_recall(Text chat, std::uint64_t seq, std::uint64_t pos) {
  put(held_.early_recalls, {std::string(chat), seq}, pos);
}

void DeviceStore::erase_early_recall(Text chat, std::uint64_t seq) {
  erase(held_.early_recalls, {std::string(chat), seq});
}

std::vector<std::string> DeviceStore::chats_with_early_recalls(std::uint64_t through_pos) {
  std::set<std::string> names;
  for (const auto& [message, pos] : read().early_recalls) {
    if (pos <= through_pos) names.insert(message.first);
  }
  return {names.begin(), names.end()};
}

std::optional<Member> DeviceStore::member(Text chat, Text user) {
  return value_in(read().members, {std::string(chat), std::string(user)});
}

void DeviceStore::put_member(Text chat, const Member& member) {
  put(held_.members, {std::string(chat), member.user}, member);
}

void DeviceStore::erase_members(Text chat) {
  erase_where(held_.members, [&](const auto& key, const auto&) { return key.first == chat; });
}

std::optional<Profile> DeviceStore::profile(Text user) {
  return value_in(read().profiles, std::string(user));
}

std::vector<std::string> DeviceStore::users_with_profiles() {
  std::vector<std::string> users;
  for (const auto& [user, profile] : read().profiles) users.push_back(user);
  return users;
}

std::vector<std::string> DeviceStore::blocks() {
  std::vector<std::string> users;
  for (const auto& [user, on] : read().blocks) users.push_back(user);
  return users;
}

void DeviceStore::set_block(Text user, bool on) {
  if (on) return put(held_.blocks, std::string(user), true);
  erase(held_.blocks, std::string(user));
}

void DeviceStore::enqueue(Text chat, std::uint64_t seq, Text json) {
  put(held_.queue, ++last_queued_number_, {std::string(chat), seq, std::string(json)});
  if (chat.empty()) {
    saved_.reset_enqueued = true;
  } else {
    saved_.enqueued.emplace_back(json);
  }
}

void DeviceStore::dequeue(std::uint64_t through_number) {
  erase_where(held_.queue, [&](std::uint64_t number, const auto&) { return number <= through_number; });
}

void DeviceStore::blank_queued(Text chat, std::uint64_t first_seq, std::uint64_t last_seq) {
  for (const auto& [number, queued] : held_.queue) {
    if (queued.chat == chat && queued.seq >= first_seq && queued.seq <= last_seq) {
      put(held_.queue, number, {queued.chat, queued.seq, blanked_event, queued.doubt});
    }
  }
}

void DeviceStore::doubt_queued(Text chat, client::Doubt doubt) {
  for (const auto& [number, queued] : held_.queue) {
    if (queued.seq > 0 && queued.doubt < doubt && (chat.empty() || queued.chat == chat)) {
      put(held_.queue, number, {queued.chat, queued.seq, queued.json, doubt});
    }
  }
}

std::optional<client::QueuedEvent> DeviceStore::first_doubted() {
  for (const auto& [number, queued] : read().queue) {
    if (queued.doubt != client::Doubt::none) return as_event(number, queued);
  }
  return std::nullopt;
}

std::vector<client::QueuedEvent> DeviceStore::doubted(Text chat, std::uint64_t first_seq, std::uint64_t last_seq,
                                                      std::size_t limit) {
  std::vector<client::QueuedEvent> events;
  for (const auto& [number, queued] : read().queue) {
    const bool in_range = queued.chat == chat && queued.seq >= first_seq && queued.seq <= last_seq;
    if (in_range && queued.doubt != client::Doubt::none) events.push_back(as_event(number, queued));
  }
  std::stable_sort(events.begin(), events.end(), [](const auto& a, const auto& b) { return a.seq < b.seq; });
  events.resize(std::min(limit, events.size()));
  return events;
}

void DeviceStore::end_doubt(std::uint64_t number, bool blank) {
  const DeviceContents::Queued& queued = held_.queue.at(number);
  put(held_.queue, number, {queued.chat, queued.seq, blank ? blanked_event : queued.json});
}

}  // namespace bida::sim
