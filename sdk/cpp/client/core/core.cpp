#include "client/core/core.hpp"

#include <utility>

namespace bida::client {
namespace {

/// What `work` returned, unless its transaction failed.
template <typename T>
Result<T> transact_for(Ledger& ledger, const std::function<Result<T>()>& work) {
  Result<T> result = Error{};
  const Status saved = ledger.transact([&] { result = work(); });
  if (!saved) return saved.error();
  return result;
}

}  // namespace

Status claim_store(Store& store, const std::string& user) {
  Notices unused;
  Ledger ledger(store, unused);
  if (const std::string& owner = ledger.meta().user; !owner.empty() && owner != user) {
    return Error{"wrong_user", "the state file belongs to " + owner + ", but the token is for " + user +
                                   "; give each user a file of their own"};
  }
  return ledger.transact([&] { ledger.edit_meta().user = user; });
}

Core::Core(Store& store, CoreOptions options, Random random)
    : options_(std::move(options)),
      random_(std::move(random)),
      ledger_(store, notices_),
      link_(ledger_.meta().user, random_, notices_),
      files_(store.requests_with_files()),
      outbox_(ledger_, files_, limits_, options_.outbox_limit_bytes, random_),
      uploader_(ledger_, outbox_, files_, link_, notices_, random_),
      loader_(ledger_),
      message_windows_(ledger_, loader_, notices_, link_.connection()),
      conflicts_(ledger_, loader_, outbox_),
      repeats_(ledger_, loader_, outbox_, files_),
      pruner_(ledger_, options_.max_stored_messages, [this](const std::string& chat) { return loader_.follows(chat); }),
      window_(limits_),
      send_order_(ledger_, files_, window_),
      signals_(limits_, notices_),
      previews_(loader_, outbox_),
      profiles_(ledger_, loader_, limits_),
      stream_writers_(ledger_, outbox_, window_, limits_),
      stream_follower_(ledger_, loader_, limits_, notices_) {
  ledger_.set_cache(message_windows_);
}

Status Core::queue_messages(Now now) {
  if (ledger_.meta().queues_messages) return Done{};
  return ledger_.transact([&] {
    ledger_.edit_meta().queues_messages = true;
    if (!options_.start_at_oldest || !ledger_.meta().cursor) return;
    // Earlier runs had no handler, so the events that they saved must come again.
    ledger_.edit_meta().cursor.reset();
    drop_view(ledger_);
    link_.fail(now, {"network", "starting again from the oldest event"});
  });
}

Status Core::dequeue(std::uint64_t through_number) {
  return ledger_.transact([&] { ledger_.write().dequeue(through_number); });
}

std::vector<Result<std::string>> Core::submit(Now now, std::span<const Result<std::string>> frames,
                                              std::span<const std::vector<OutboxFile>> files) {
  if (wipe_) return std::vector<Result<std::string>>(frames.size(), connection().reason);
  std::vector<Result<std::string>> results;
  results.reserve(frames.size());
  const Status saved = ledger_.transact([&] {
    for (std::size_t i = 0; i < frames.size(); ++i) {
      std::vector<OutboxFile> own_files = files.empty() ? std::vector<OutboxFile>() : files[i];
      results.push_back(frames[i] ? outbox_.add(now, *frames[i], std::move(own_files)) : frames[i]);
    }
  });
  if (!saved) results.assign(frames.size(), saved.error());
  return results;
}

Result<std::string> Core::retry(Now now, const std::string& id) {
  link_.skip_backoff();
  uploader_.skip_backoff();
  return transact_for<std::string>(ledger_, [&] { return outbox_.retry(now, id); });
}

Status Core::discard(const std::string& id) {
  return transact_for<Done>(ledger_, [&] { return outbox_.discard(id); });
}

Status Core::erase_everything() {
  return ledger_.transact([this] {
    ledger_.erase_everything();
    ledger_.after_commit([this] { files_ = FileIndex({}); });
  });
}

}  // namespace bida::client
