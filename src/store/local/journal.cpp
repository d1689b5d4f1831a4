#include "store/local/journal.hpp"

#include <utility>

#include "protocol/limits.hpp"
#include "store/local/edits.hpp"
#include "store/local/keys.hpp"

namespace bida::store {
namespace {

constexpr std::size_t kept_record_bytes = 8 * protocol::mib;

}  // namespace

void Journal::restart(std::uint64_t next_record) {
  waiting_.clear();
  unsynced_bytes_ = 0;
  staged_ = index_.mark();
  next_record_ = next_record;
  failure_.reset();
}

void Journal::stage(std::string_view edits) {
  const std::string_view kept = index_.add_commit(edits);
  const std::lock_guard lock(staging_);
  waiting_.push_back(kept);
  unsynced_bytes_ += kept.size();
  staged_ = index_.mark();
}

Mark Journal::sync() {
  const std::lock_guard syncing(syncing_);
  if (failure_) throw Failure(*failure_);
  std::unique_lock staging(staging_);
  const std::vector<std::string_view> commits = std::exchange(waiting_, {});
  const Mark mark = staged_;
  staging.unlock();
  if (commits.empty()) return mark;

  record_.clear(kept_record_bytes);
  for (const std::string_view edits : commits) record_.append(edits);
  const std::size_t bytes = record_.size();
  // Each record says which comes next, so the tables always say where their journal starts.
  Edits last;
  last.put(next_record_key, ordered(next_record_ + 1));
  record_.append(last.record());
  try {
    disk_.append(next_record_, record_.view());
  } catch (const Failure& failure) {
    failure_ = failure.what();
    throw;
  }
  ++next_record_;
  unsynced_bytes_ -= bytes;
  index_.note_durable(mark);
  return mark;
}

}  // namespace bida::store
