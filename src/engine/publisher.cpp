#include "engine/publisher.hpp"

#include <algorithm>
#include <iterator>

namespace bida::engine {
namespace {

void move_to_end(std::vector<model::Reply>& all, std::vector<model::Reply>& more) {
  if (all.empty()) return all.swap(more);
  std::ranges::move(more, std::back_inserter(all));
}

}  // namespace

void Publisher::publish(store::Mark mark, std::vector<model::Reply> replies) {
  if (replies.empty()) return;
  const std::lock_guard lock(mutex_);
  if (mark <= durable_) return driver_.deliver(std::move(replies));
  held_.push_back({mark, std::move(replies)});
}

void Publisher::note_durable(store::Mark mark) {
  const std::lock_guard lock(mutex_);
  durable_ = std::max(durable_, mark);
  std::vector<model::Reply> due;
  for (; !held_.empty() && held_.front().mark <= durable_; held_.pop_front()) move_to_end(due, held_.front().replies);
  if (!due.empty()) driver_.deliver(std::move(due));
}

std::vector<model::Reply> Publisher::withdraw() {
  const std::lock_guard lock(mutex_);
  std::vector<model::Reply> all;
  for (; !held_.empty(); held_.pop_front()) move_to_end(all, held_.front().replies);
  return all;
}

}  // namespace bida::engine
