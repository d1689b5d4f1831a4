#include "server/files/uploads.hpp"

#include <fmt/format.h>

#include "chat/files/uploads.hpp"
#include "files/rollback.hpp"

namespace bida::server {

using chat::StoredFile;
using protocol::ErrorCode;

namespace {

/// A slow upload is stored before its piece is full, so that a server's crash costs it little.
constexpr std::chrono::seconds slow_upload_period(10);
constexpr std::uint64_t slow_upload_bytes = 256 * protocol::kib;
/// Going on within a piece reads it back from a bucket and writes it again, which counts as a request for every so
/// much.
constexpr std::uint64_t rewritten_bytes_per_request = 256 * protocol::kib;
constexpr std::uint64_t seconds_until_room = 10;

Response moved_on() {
  return error_response({ErrorCode::conflict, "another request has gone on with this upload; ask with HEAD"});
}

}  // namespace

Response no_such_upload() {
  return error_response({ErrorCode::not_found, "you have no such upload; it may have expired"});
}

Response no_room_for_file() {
  return bye_response({protocol::ByeCode::unavailable, "the server's disk has no room for this file; try again later"},
                      seconds_until_room);
}

Response past_upload_length() {
  return error_response({ErrorCode::too_large, "the body goes past the upload's `Upload-Length`"});
}

Upload::Standing Upload::find(chat::State& state, const FileCaller& caller) const {
  std::optional<StoredFile> file = chat::find_upload(state, caller.user, id_);
  if (auto refusal = caller.refusal(state)) return *refusal;
  if (!file) return no_such_upload();
  return *file;
}

Upload::Standing Upload::ask(const FileCaller& caller) {
  const std::lock_guard lock(mutex_);
  if (progress_ && context_.in_bucket && progress_->received > progress_->file.stored) {
    caller.charge(progress_->received % blobs::piece_bytes / rewritten_bytes_per_request);
  }
  store_received();
  Standing standing = no_such_upload();
  context_.ledger.read([&](chat::State& state) { standing = find(state, caller); });
  return standing;
}

Upload::Standing Upload::open(Writer writer, const FileCaller& caller, std::uint64_t offset,
                              std::optional<std::uint64_t> bytes) {
  const std::lock_guard lock(mutex_);
  store_received();
  // A snapshot could lack a commit whose outcome is unknown, and the bytes that it counts would be written over.
  Standing file = no_such_upload();
  context_.ledger.commit([&](chat::State& state) { file = find(state, caller); });
  if (!file) return file;
  if (file->stored != offset) {
    return error_response({ErrorCode::conflict,
                           fmt::format("`Upload-Offset` is not where the upload stands, which is {}", file->stored)});
  }
  if (bytes.value_or(0) > file->size - offset) return past_upload_length();
  if (!file->is_finished() && !context_.has_room_for(file->size - offset)) return no_room_for_file();
  if (context_.in_bucket) caller.charge(offset % blobs::piece_bytes / rewritten_bytes_per_request);
  try {
    take_up(writer, caller, *file);
  } catch (const blobs::Missing&) {
    abandon(caller, offset);
    context_.ledger.commit([&](chat::State& state) { file = find(state, caller); });
    return file ? moved_on() : file.error();
  }
  return file;
}

void Upload::open_new(Writer writer, const FileCaller& caller, const StoredFile& file) {
  const std::lock_guard lock(mutex_);
  take_up(writer, caller, file);
}

void Upload::take_up(Writer writer, const FileCaller& caller, const StoredFile& file) {
  progress_.reset();
  Progress progress{writer, caller, file, nullptr, {}, file.stored, std::chrono::steady_clock::now()};
  if (!file.is_finished()) {
    progress.out = context_.blobs.write(id_, file.stored);
    progress.hash = blobs::RunningHash(file.hash, file.stored);
    progress.hash.add(progress.out->last_bytes(file.stored % blobs::RunningHash::block_bytes));
  }
  progress_ = std::move(progress);
}

// If the row has advanced meanwhile, another node has only replaced the object that was missed.
void Upload::abandon(const FileCaller& caller, std::uint64_t stored) {
  context_.ledger.commit([&](chat::State& state) {
    const std::optional<StoredFile> file = chat::find_upload(state, caller.user, id_);
    if (file && file->stored == stored) chat::terminate_upload(state, context_.limits, *file);
  });
}

Upload::Standing Upload::write(Writer writer, std::string_view bytes, bool are_last) {
  const std::lock_guard lock(mutex_);
  if (!progress_ || progress_->writer != writer) return moved_on();
  Progress& progress = *progress_;
  if (bytes.size() > progress.file.size - progress.received) return past_upload_length();
  if (!bytes.empty() && !context_.has_room_for(bytes.size())) return no_room_for_file();
  if (context_.reserve != nullptr && !context_.in_bucket) context_.reserve->note_written(bytes.size());
  context_.received_bytes += bytes.size();

  files::Rollback end_progress([&] { progress_.reset(); });
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, blobs::piece_bytes - progress.received % blobs::piece_bytes);
    bytes.remove_prefix(part.size());
    progress.out->append(part);
    progress.hash.add(part);
    progress.received += part.size();
    if (progress.received % blobs::piece_bytes != 0) continue;
    if (auto refusal = store_received()) return *refusal;
  }
  end_progress.keep();
  const bool is_overdue = progress.received - progress.file.stored >= slow_upload_bytes &&
                          std::chrono::steady_clock::now() >= progress.stored_at + slow_upload_period;
  if (are_last || is_overdue || progress.received == progress.file.size) {
    if (auto refusal = store_received()) return *refusal;
  }
  return progress.file;
}

void Upload::close(Writer writer) {
  const std::lock_guard lock(mutex_);
  if (!progress_ || progress_->writer != writer) return;
  store_received();
  progress_.reset();
}

std::optional<Response> Upload::refusal_to_advance(chat::State& state, const Progress& progress) const {
  const Standing file = find(state, progress.caller);
  if (!file) return file.error();
  if (file->stored != progress.file.stored) return moved_on();
  return std::nullopt;
}

std::optional<Response> Upload::store_received() {
  if (!progress_ || progress_->received == progress_->file.stored) return std::nullopt;
  Progress& progress = *progress_;
  files::Rollback end_progress([&] { progress_.reset(); });
  std::optional<Response> refusal;
  // An object that is put after its file's last erasure would stay for good. A folder's file has lost its name by then.
  if (context_.in_bucket) {
    context_.ledger.read([&](chat::State& state) { refusal = refusal_to_advance(state, progress); });
    if (refusal) return refusal;
  }
  progress.out->store();

  const std::string hash = progress.received == progress.file.size ? progress.hash.digest() : progress.hash.state();
  StoredFile advanced;
  context_.ledger.commit([&](chat::State& state) {
    refusal = refusal_to_advance(state, progress);
    if (refusal) return;
    advanced = *find(state, progress.caller);
    chat::advance_upload(state, context_.limits, advanced, progress.received, hash);
  });
  if (refusal) return refusal;
  progress.file = std::move(advanced);
  progress.stored_at = std::chrono::steady_clock::now();
  progress.out->confirm();
  end_progress.keep();
  return std::nullopt;
}

std::shared_ptr<Upload> Uploads::find(const std::string& user, const std::string& id) {
  const std::lock_guard lock(mutex_);
  if (open_.size() > prune_at_size_) {
    std::erase_if(open_, [](const auto& entry) { return entry.second.expired(); });
    prune_at_size_ = 2 * open_.size();
  }
  std::weak_ptr<Upload>& known = open_[{user, id}];
  std::shared_ptr<Upload> upload = known.lock();
  if (!upload) known = upload = std::make_shared<Upload>(context_, id);
  return upload;
}

}  // namespace bida::server
