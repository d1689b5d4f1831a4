// A block is the number of its places, where each of them ends (2 bytes each, lowest first), and then their bytes.
// Empty places at the end are left out.

#include "store/local/bodies.hpp"

#include "store/encoding.hpp"

namespace bida::store {

namespace {

constexpr std::size_t longest_in_block = 1024;

std::string block_key(std::uint64_t number) {
  return ordered(number * Bodies::per_block);
}

std::string long_body_key(std::uint64_t id) {
  return ordered(id) + 'L';
}

std::string_view pack(protocol::Buffer& out, const Bodies::Slots& slots) {
  std::size_t count = slots.size();
  while (count > 0 && slots.at(count - 1).empty()) --count;
  const auto count_byte = static_cast<char>(count);
  out.cut(0);
  out.append(std::string_view(&count_byte, 1));
  std::size_t end = 0;
  for (std::size_t slot = 0; slot < count; ++slot) {
    end += slots.at(slot).size();
    const std::uint16_t stored = htole16(static_cast<std::uint16_t>(end));
    out.append(std::string_view(reinterpret_cast<const char*>(&stored), sizeof stored));
  }
  for (std::size_t slot = 0; slot < count; ++slot) out.append(slots.at(slot));
  return out.view();
}

std::string_view slot_of(std::string_view block, std::size_t slot) {
  Decoder in(block);
  const std::size_t count = static_cast<unsigned char>(in.take(1)[0]);
  if (slot >= count) return {};
  const std::string_view ends = in.take(count * sizeof(std::uint16_t));
  const auto end_of_slot = [&](std::size_t place) {
    std::uint16_t stored = 0;
    std::memcpy(&stored, ends.data() + place * sizeof stored, sizeof stored);
    return std::size_t{le16toh(stored)};
  };
  const std::size_t start = in.take(slot == 0 ? 0 : end_of_slot(slot - 1)).size();
  return in.take(end_of_slot(slot) - start);
}

}  // namespace

Bodies::Slots Bodies::slots_of(std::string_view block) {
  Slots slots;
  for (std::size_t slot = 0; slot < per_block; ++slot) slots.at(slot) = slot_of(block, slot);
  return slots;
}

std::string Bodies::lowest_key(std::uint64_t first) {
  return ordered(first);
}

std::string Bodies::highest_key(std::uint64_t last) {
  return long_body_key(last);
}

std::string_view Bodies::get(std::uint64_t id) {
  if (const std::string_view body = slot_of(block(id / per_block), id % per_block); !body.empty()) return body;
  if (const auto body = index_.get(long_body_key(id), Space::bodies)) return *body;
  fail_damaged("a message's body is missing");
}

std::string_view Bodies::block(std::uint64_t number) {
  if (last_number_ == number && !last_block_.empty()) return last_block_;
  const std::string key = block_key(number);
  auto stored = index_.get_recent(key, Space::bodies);
  if (!stored) {
    stored = index_.get(key, Space::bodies);
    if (!stored) fail_damaged("a block of bodies is missing");
    stored = copy_.assign(*stored);
  }
  last_number_ = number;
  last_block_ = *stored;
  return last_block_;
}

void Bodies::edit(Edits& edits, const Added& added, const Erased& erased) {
  erase(edits, erased);
  protocol::Buffer packed;
  for (auto next = added.begin(); next != added.end();) {
    const std::uint64_t number = next->first / per_block;
    Slots slots;
    for (; next != added.end() && next->first / per_block == number; ++next) {
      const auto& [id, body] = *next;
      if (body.size() <= longest_in_block && !body.empty()) {
        slots.at(id % per_block) = body;
      } else {
        edits.add_body(long_body_key(id), body);
      }
    }
    edits.add_body(block_key(number), pack(packed, slots));
  }
}

// What an erasure leaves is short, so it goes into the block.
void Bodies::erase(Edits& edits, const Erased& erased) {
  protocol::Buffer packed;
  for (auto next = erased.begin(); next != erased.end();) {
    const std::uint64_t number = next->first / per_block;
    Slots slots = slots_of(block(number));
    for (; next != erased.end() && next->first / per_block == number; ++next) {
      std::string_view& slot = slots.at(next->first % per_block);
      if (slot.empty()) edits.erase_body(long_body_key(next->first));
      slot = next->second;
    }
    edits.change_body(block_key(number), pack(packed, slots));
    forget();
  }
}

}  // namespace bida::store
