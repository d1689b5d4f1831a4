// Which calls the uploader makes, and when.
#include "client/core/uploader.hpp"

#include <algorithm>

#include "client/core/request_files.hpp"
#include "client/core/tus.hpp"

namespace bida::client {
namespace {

/// Each call has a connection of its own. This is long enough to pay for that, and a multiple of the server's 4 MiB.
constexpr std::uint64_t bytes_per_call = 16 * protocol::mib;
constexpr std::uint64_t small_call_bytes = protocol::mib;
constexpr std::size_t max_large_calls = 3;
constexpr std::size_t max_calls = max_large_calls + 1;
/// How long a call must have been silent for a new connection to end it.
constexpr std::int64_t suspect_silence_ms = 5'000;
/// Past this many, abandoned uploads are left to expire.
constexpr std::size_t max_uploads_to_terminate = 10'000;

}  // namespace

Uploader::Work Uploader::poll(Now now) {
  for (std::string& upload : files_.take_abandoned_uploads()) {
    if (to_terminate_.size() < max_uploads_to_terminate) to_terminate_.push_back(std::move(upload));
  }
  cancel_unwanted();
  Work work{.cancelled = std::exchange(cancelled_, {})};
  end_graces(now, work);
  if (!link_.online()) return work;
  start_termination(now, work);
  start_uploads(now, work);
  return work;
}

void Uploader::on_progress(Now now, std::uint64_t call, std::uint64_t bytes) {
  const auto running = calls_.find(call);
  if (running == calls_.end()) return;
  running->second.heard_ms = now.steady_ms;
  const auto found = uploads_.find(running->second.copy);
  if (found == uploads_.end()) return;
  Upload& upload = found->second;
  upload.shown_bytes = upload.stored_bytes + bytes;
  report(upload);
}

void Uploader::on_welcome(Now now) {
  skip_backoff();
  for (auto next = calls_.begin(); next != calls_.end();) {
    const auto found = uploads_.find(next->second.copy);
    if (found == uploads_.end() || now.steady_ms - next->second.heard_ms < suspect_silence_ms) {
      ++next;
      continue;
    }
    // A call that waits for the server to store its bytes is silent too. It loses nothing, since they are stored first.
    found->second.is_running = false;
    found->second.offset.reset();
    cancelled_.push_back(next->first);
    next = calls_.erase(next);
  }
}

void Uploader::skip_backoff() {
  for (auto& [copy, upload] : uploads_) upload.backoff_until_ms = 0;
}

void Uploader::show(std::vector<Message>& messages, const std::filesystem::path& folder) const {
  bool is_held_up = !messages.empty() && grace_until_ms_.contains(messages.front().chat);
  for (Message& message : messages) {
    for (MessageFile& file : message.files) {
      if (file.path.empty()) continue;
      const bool is_uploading = file.id.empty() || (!file.preview_path.empty() && file.preview.empty());
      is_held_up |= is_uploading && message.state != State::failed;
      const auto upload = uploads_.find(file.path.string());
      if (file.id.empty() && upload != uploads_.end()) file.uploaded_bytes = upload->second.shown_bytes;
      file.path = folder / file.path;
      if (!file.preview_path.empty()) file.preview_path = folder / file.preview_path;
    }
    if (is_held_up && message.state == State::unconfirmed) message.state = State::pending;
  }
}

void Uploader::end_graces(Now now, Work& work) {
  std::erase_if(grace_until_ms_, [&](const auto& grace) {
    const bool is_over = grace.second <= now.steady_ms;
    if (is_over) {
      notices_.messages_changed(grace.first);
    } else {
      work.deadline_ms = std::min(work.deadline_ms, grace.second);
    }
    return is_over;
  });
}

// A call that creates an upload is left to end, since only its answer says which upload there is to terminate.
void Uploader::cancel_unwanted() {
  const bool has_stopped = link_.state() == Link::State::stopped;
  std::erase_if(uploads_,
                [&](const auto& named) { return has_stopped || files_.pending(named.second.order) == nullptr; });
  std::erase_if(calls_, [&](const auto& numbered) {
    const Call& call = numbered.second;
    const bool outlives_request = call.kind == Call::Kind::create || call.kind == Call::Kind::terminate;
    if (!has_stopped && (outlives_request || uploads_.contains(call.copy))) return false;
    cancelled_.push_back(numbered.first);
    return true;
  });
}

void Uploader::start_uploads(Now now, Work& work) {
  std::vector<std::pair<const OutboxFile*, Upload*>> due;
  for (const auto& [lane, orders] : files_.uploading()) {
    const OutboxEntry& entry = *files_.pending(*orders.begin());
    const OutboxFile& file = *std::ranges::find(entry.files, false, &OutboxFile::finished);
    Upload& upload = uploads_.try_emplace(file.copy, Upload{.order = entry.order}).first->second;
    if (upload.is_running) continue;
    const std::int64_t due_ms = std::max(upload.backoff_until_ms, upload.retry_after_until_ms);
    if (due_ms <= now.steady_ms) {
      due.emplace_back(&file, &upload);
    } else {
      work.deadline_ms = std::min(work.deadline_ms, due_ms);
    }
  }
  std::ranges::stable_sort(due, {}, [](const auto& waiting) { return waiting.second->last_call; });
  for (const auto& [file, upload] : due) {
    if (has_room(file->size > small_call_bytes)) start_call(now, *file, *upload, work);
  }
}

void Uploader::start_call(Now now, const OutboxFile& file, Upload& upload, Work& work) {
  Call call{
      .copy = file.copy, .token = link_.token(), .is_large = file.size > small_call_bytes, .heard_ms = now.steady_ms};
  UploadCall made{.number = ++last_call_, .copy = file.copy};
  if (file.upload.empty()) {
    upload.stored_bytes = 0;
    upload.shown_bytes = 0;
    call.kind = Call::Kind::create;
    made.request = tus::create(file);
  } else if (!upload.offset) {
    call.kind = Call::Kind::ask;
    made.request = tus::ask(file.upload);
  } else {
    call.kind = Call::Kind::append;
    made.offset = *upload.offset;
    made.request = tus::append(file.upload, made.offset, std::min(file.size - made.offset, bytes_per_call));
  }
  made.request.token = call.token;
  // Only moving bytes counts as a turn, so an upload that has just been created does not go to the back.
  if (call.kind == Call::Kind::append) upload.last_call = made.number;
  upload.is_running = true;
  calls_.emplace(made.number, std::move(call));
  work.calls.push_back(std::move(made));
}

void Uploader::start_termination(Now now, Work& work) {
  const auto terminates = [](const auto& numbered) { return numbered.second.kind == Call::Kind::terminate; };
  if (to_terminate_.empty() || !has_room(false) || std::ranges::any_of(calls_, terminates)) return;
  if (now.steady_ms < terminate_at_ms_) {
    work.deadline_ms = std::min(work.deadline_ms, terminate_at_ms_);
    return;
  }
  UploadCall made{.number = ++last_call_, .request = tus::terminate(to_terminate_.front())};
  made.request.token = link_.token();
  calls_.emplace(made.number, Call{.kind = Call::Kind::terminate, .token = link_.token()});
  work.calls.push_back(std::move(made));
}

bool Uploader::has_room(bool for_large_call) const {
  const auto large = std::ranges::count_if(calls_, [](const auto& numbered) { return numbered.second.is_large; });
  return calls_.size() < max_calls && (!for_large_call || static_cast<std::size_t>(large) < max_large_calls);
}

void Uploader::report(const Upload& upload, const Error& delay) {
  const OutboxEntry* entry = files_.pending(upload.order);
  if (entry == nullptr) return;
  UploadProgress progress{.id = entry->id, .chat = entry->chat, .total_bytes = copied_bytes(*entry), .delay = delay};
  for (const OutboxFile& file : entry->files) {
    if (file.copy.empty()) continue;
    if (file.finished) {
      progress.uploaded_bytes += file.size;
    } else if (const auto known = uploads_.find(file.copy); known != uploads_.end()) {
      progress.uploaded_bytes += known->second.shown_bytes;
    }
  }
  notices_.add(std::move(progress));
  if (!entry->chat.empty()) notices_.messages_changed(entry->chat);
}

}  // namespace bida::client
