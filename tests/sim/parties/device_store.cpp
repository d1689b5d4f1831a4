#include "parties/device_store.hpp"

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

void DeviceStore::erase_request(std::uint64_t order) {
  if (const OutboxEntry& entry = held_.outbox.at(order); entry.state == State::pending) saved_.settled.push_back(entry);
  saved_.erased.push_back(held_.outbox.at(order));
  erase_where(held_.outbox, [&](std::uint64_t other, const auto&) { return other == order; });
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

void DeviceStore::erase_chat(Text chat) {
  erase_where(held_.chats, [&](const std::string& name, const auto&) { return name == chat; });
  erase_where(held_.messages, [&](const auto& key, const auto&) { return key.first == chat; });
  erase_members(chat);
}

void DeviceStore::erase_all_chats() {
  const auto all = [](const auto&, const auto&) { return true; };
  erase_where(held_.chats, all);
  erase_where(held_.messages, all);
  erase_where(held_.members, all);
  saved_.view_dropped = true;
}

std::optional<std::string> DeviceStore::message(Text chat, std::uint64_t seq) {
  return value_in(read().messages, {std::string(chat), seq});
}

std::uint64_t DeviceStore::oldest_seq(Text chat) {
  const auto oldest = read().messages.lower_bound({std::string(chat), 0});
  return oldest != held_.messages.end() && oldest->first.first == chat ? oldest->first.second : 0;
}

void DeviceStore::put_message(Text chat, std::uint64_t seq, Text json) {
  put(held_.messages, {std::string(chat), seq}, std::string(json));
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

std::vector<std::string> DeviceStore::blocks() {
  std::vector<std::string> users;
  for (const auto& [user, on] : read().blocks) users.push_back(user);
  return users;
}

void DeviceStore::set_block(Text user, bool on) {
  if (on) return put(held_.blocks, std::string(user), true);
  erase_where(held_.blocks, [&](const std::string& other, bool) { return other == user; });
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
      put(held_.queue, number, {queued.chat, queued.seq, R"({"recalled":true})"});
    }
  }
}

}  // namespace bida::sim
