#include "client/core/request_files.hpp"

#include <algorithm>

#include "client/core/sha256.hpp"

namespace bida::client {
namespace {

bool is_copied(const OutboxFile& file) {
  return !file.copy.empty();
}

std::string content_hash(const OutboxFile& file) {
  return sha256_of(file.sha256 + file.type + '\n' + file.name);
}

// A copy's name is random and was made after the rest of the frame was written, so it is there only once.
void replace_copy_name(std::string& frame, const OutboxFile& file, const std::string& replacement) {
  const std::size_t at = is_copied(file) ? frame.find(file.copy) : std::string::npos;
  if (at != std::string::npos) frame.replace(at, file.copy.size(), replacement);
}

}  // namespace

bool has_copies(const OutboxEntry& entry) {
  return std::ranges::any_of(entry.files, is_copied);
}

std::uint64_t copied_bytes(const OutboxEntry& entry) {
  std::uint64_t bytes = 0;
  for (const OutboxFile& file : entry.files) bytes += is_copied(file) ? file.size : 0;
  return bytes;
}

bool awaits_uploads(const OutboxEntry& entry) {
  return !std::ranges::all_of(entry.files, &OutboxFile::finished);
}

std::string lane_of(const OutboxEntry& entry) {
  if (entry.type == "profile.set") return entry.type;
  return entry.type == "send" || entry.type.starts_with("group.") ? entry.chat : std::string();
}

std::string frame_to_send(const OutboxEntry& entry) {
  std::string frame = entry.frame;
  for (const OutboxFile& file : entry.files) {
    if (file.finished) replace_copy_name(frame, file, file.upload);
  }
  return frame;
}

std::string frame_by_content(const OutboxEntry& entry) {
  std::string frame = entry.frame;
  for (const OutboxFile& file : entry.files) replace_copy_name(frame, file, content_hash(file));
  return frame;
}

std::string past_uploads_key(const OutboxEntry& entry) {
  std::string identity = entry.id;
  for (const OutboxFile& file : entry.files) {
    if (is_copied(file)) identity += content_hash(file);
  }
  return sha256_of(identity);
}

std::vector<std::string> uploads_of(const OutboxEntry& entry) {
  std::vector<std::string> uploads;
  for (const OutboxFile& file : entry.files) {
    if (is_copied(file)) uploads.push_back(file.upload);
  }
  return uploads;
}

void reuse_uploads(OutboxEntry& entry, const std::vector<std::string>& uploads) {
  auto next = uploads.begin();
  for (OutboxFile& file : entry.files) {
    if (!is_copied(file) || next == uploads.end()) continue;
    file.upload = *next;
    file.finished = true;
    ++next;
  }
}

std::vector<OutboxFile> with_uploads_in_doubt(std::vector<OutboxFile> files) {
  for (OutboxFile& file : files) file.finished = !is_copied(file);
  return files;
}

void describe_files(const OutboxEntry& entry, Message& message) {
  message.extra.json.erase("files");
  const bool copies_exist = entry.state != State::sent;
  for (const OutboxFile& file : entry.files) {
    const std::string& named = is_copied(file) ? file.copy : file.upload;
    const std::string id = file.finished ? file.upload : std::string();
    for (MessageFile& shown : message.files) {
      if (shown.id == named) {
        shown.id = id;
        shown.name = file.name;
        shown.type = file.type;
        shown.size = file.size;
        if (copies_exist) shown.path = file.copy;
        if (!shown.path.empty() && file.finished) shown.uploaded_bytes = file.size;
      } else if (shown.preview == named) {
        shown.preview = id;
        if (copies_exist) shown.preview_path = file.copy;
      }
    }
  }
}

}  // namespace bida::client
