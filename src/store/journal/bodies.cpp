#include "store/journal/bodies.hpp"

#include <algorithm>

#include "store/journal/codec.hpp"

namespace bida::store {

using namespace model;

namespace {

constexpr std::size_t longest_in_block = 1024;
constexpr std::size_t bytes_per_cached_block = 64;

std::string block_key(std::uint64_t number) {
  return ordered(number * Bodies::per_block);
}

std::string long_body_key(BodyId id) {
  return ordered(id) + 'L';
}

/// A block is its bodies in order, each with its length first. Empty places at the end are left out.
std::string pack(const std::array<std::string_view, Bodies::per_block>& slots) {
  std::size_t count = slots.size();
  while (count > 1 && slots.at(count - 1).empty()) --count;
  std::size_t size = 0;
  for (std::size_t slot = 0; slot < count; ++slot) size += 2 + slots.at(slot).size();
  std::string bytes;
  bytes.reserve(size);
  for (std::size_t slot = 0; slot < count; ++slot) append_sized(bytes, slots.at(slot));
  return bytes;
}

}  // namespace

std::string Bodies::lowest_key(BodyId first) {
  return ordered(first);
}

std::string Bodies::highest_key(BodyId last) {
  return long_body_key(last);
}

std::string_view Bodies::get(BodyId id) {
  Decoder in(block(id / per_block));
  for (std::uint64_t skipped = 0; skipped < id % per_block && !in.done(); ++skipped) in.sized();
  if (const std::string_view body = in.done() ? std::string_view() : in.sized(); !body.empty()) return body;
  if (const auto body = disk_.get(Space::bodies, long_body_key(id))) return *body;
  fail_damaged("a message's body is missing");
}

std::string* Bodies::cached(std::uint64_t number) {
  if (recent_.empty() || number < recent_.front().first || number > recent_.back().first) return nullptr;
  // Numbers are consecutive except where a commit took some only for chats, so counting back nearly always finds it.
  const std::uint64_t back = recent_.back().first - number;
  if (back < recent_.size() && recent_.rbegin()[static_cast<std::ptrdiff_t>(back)].first == number) {
    return &recent_.rbegin()[static_cast<std::ptrdiff_t>(back)].second;
  }
  const auto found =
      std::partition_point(recent_.begin(), recent_.end(), [&](const auto& entry) { return entry.first < number; });
  return found->first == number ? &found->second : nullptr;
}

std::string_view Bodies::block(std::uint64_t number) {
  if (const std::string* recent = cached(number)) return *recent;
  if (last_read_.first != number || last_read_.second.empty()) {
    const auto stored = disk_.get(Space::bodies, block_key(number));
    if (!stored) fail_damaged("a block of bodies is missing");
    last_read_.first = number;
    last_read_.second = *stored;
  }
  return last_read_.second;
}

void Bodies::cache(std::uint64_t number, std::string bytes) {
  cached_bytes_ += bytes.size() + bytes_per_cached_block;
  recent_.emplace_back(number, std::move(bytes));
}

void Bodies::stage(const Changes& changes) {
  for (auto next = changes.bodies.begin(); next != changes.bodies.end();) {
    const std::uint64_t number = next->first / per_block;
    Slots slots;
    for (; next != changes.bodies.end() && next->first / per_block == number; ++next) {
      const auto& [id, body] = *next;
      if (body.size() <= longest_in_block && !body.empty()) {
        slots.at(id % per_block) = body;
      } else {
        disk_.put(Space::bodies, long_body_key(id), body);
      }
    }
    cache(number, pack(slots));
    disk_.put(Space::bodies, block_key(number), recent_.back().second);
  }
  // The cache is over its bound until here, because the disk cannot show the new blocks yet.
  stage_erasures(changes.erased_bodies);
  for (; cached_bytes_ > cache_bytes_; recent_.pop_front()) {
    cached_bytes_ -= recent_.front().second.size() + bytes_per_cached_block;
  }
}

void Bodies::stage_erasures(const std::map<BodyId, std::string>& erased) {
  for (auto next = erased.begin(); next != erased.end();) {
    const std::uint64_t number = next->first / per_block;
    Slots slots;
    Decoder in(block(number));
    for (std::string_view& slot : slots) slot = in.done() ? std::string_view() : in.sized();
    for (; next != erased.end() && next->first / per_block == number; ++next) {
      std::string_view& slot = slots.at(next->first % per_block);
      if (slot.empty()) disk_.erase(Space::bodies, long_body_key(next->first));
      slot = next->second;
    }
    std::string bytes = pack(slots);
    disk_.put(Space::bodies, block_key(number), bytes);
    if (std::string* recent = cached(number)) {
      cached_bytes_ += bytes.size() - recent->size();
      recent->swap(bytes);
    }
    std::string().swap(last_read_.second);
  }
}

void Bodies::forget() {
  recent_.clear();
  cached_bytes_ = 0;
  std::string().swap(last_read_.second);
}

}  // namespace bida::store
