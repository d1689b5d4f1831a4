#include "store/journal/recent_bodies.hpp"

namespace bida::store {
namespace {

constexpr std::size_t slot_bytes = sizeof(std::string);

}  // namespace

void RecentBodies::add(model::BodyId id, std::string_view body) {
  // Chats take numbers from the same count, which leaves gaps.
  if (bodies_.empty() || (id - first_id_) * slot_bytes > max_bytes_) {
    clear();
    first_id_ = id;
  }
  bytes_ += (id - first_id_ + 1 - bodies_.size()) * slot_bytes + body.size();
  bodies_.resize(id - first_id_);
  bodies_.emplace_back(body);
  for (; bytes_ > max_bytes_; ++first_id_) {
    bytes_ -= slot_bytes + bodies_.front().size();
    bodies_.pop_front();
  }
}

void RecentBodies::forget(model::BodyId id) {
  if (!find(id)) return;
  std::string& body = bodies_[id - first_id_];
  bytes_ -= body.size();
  std::string().swap(body);
}

void RecentBodies::clear() {
  bodies_.clear();
  bytes_ = 0;
}

std::optional<std::string_view> RecentBodies::find(model::BodyId id) const {
  if (id < first_id_ || id - first_id_ >= bodies_.size() || bodies_[id - first_id_].empty()) return std::nullopt;
  return bodies_[id - first_id_];
}

}  // namespace bida::store
