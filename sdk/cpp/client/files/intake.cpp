#include "client/files/intake.hpp"

#include <fcntl.h>

#include <algorithm>

#include "chat/files/requests.hpp"
#include "client/core/sha256.hpp"
#include "client/files/media_types.hpp"

namespace bida::client {
namespace {

constexpr std::size_t copy_chunk_bytes = 256 * protocol::kib;

[[noreturn]] void refuse_file(const char* code, const std::string& message) {
  throw Exception({code, message});
}

/// A name on disk may be in any encoding, and the server takes only UTF-8.
std::string default_name(const std::filesystem::path& path) {
  std::string name = path.filename().string();
  if (!protocol::is_utf8(name))
    std::ranges::replace_if(
        name, [](unsigned char byte) { return byte >= 0x80; }, '_');
  return name.empty() ? "file" : name;
}

std::optional<std::uint64_t> unless_zero(std::uint64_t number) {
  return number == 0 ? std::nullopt : std::optional(number);
}

void check_forwarded(const DraftFile& file) {
  if (!file.path.empty() || file.bytes || file.preview) {
    refuse_file("invalid", "a file to forward can have no `path`, `bytes` or `preview` of its own");
  }
  if (!protocol::is_file_id(file.forward->id)) {
    refuse_file("invalid", "a file to forward needs the id that the server has given it");
  }
  if (!protocol::is_utf8(file.forward->name) || !protocol::is_utf8(file.forward->type)) {
    refuse_file("invalid", "a file's name and type must be UTF-8");
  }
}

}  // namespace

// Anything but a plain file could block for ever, or never end.
OpenFile Intake::open_source(const std::filesystem::path& path) const {
  // Closing a descriptor of the state file would drop this process's lock on it.
  if (std::error_code ignored; std::filesystem::equivalent(path, folder_.state_file(), ignored)) {
    refuse_file("local_file", "cannot send " + path.string() + ": it is this client's own state file");
  }
  OpenFile source("local_file", path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  const mode_t mode = source.status().st_mode;
  if (S_ISDIR(mode)) refuse_file("local_file", "cannot send " + path.string() + ": it is a folder");
  if (!S_ISREG(mode)) refuse_file("local_file", "cannot send " + path.string() + ": it is not a regular file");
  return source;
}

void Intake::check_size(const OutboxFile& file, Use use) const {
  if (const std::uint64_t most = bounds_.limits.preview_bytes; use == Use::picture && file.size > most) {
    refuse_file("too_large",
                file.name + " is over the limit of " + std::to_string(most) + " bytes for a preview or an avatar");
  }
  const std::uint64_t limit = bounds_.limits.file_bytes;
  if (bounds_.knows_limits && limit == 0) refuse_file("forbidden", "the server takes no files");
  if (bounds_.knows_limits && file.size > limit) {
    refuse_file("too_large",
                file.name + " is over the server's limit of " + std::to_string(limit) + " bytes for a file");
  }
  if (file.size > bounds_.outbox_bytes) {
    refuse_file("outbox_full",
                file.name + " is over the outbox's limit of " + std::to_string(bounds_.outbox_bytes) + " bytes");
  }
}

template <typename Source>
OutboxFile Intake::check(const Source& source, Use use) const {
  if (source.path.empty() != source.bytes.has_value()) refuse_file("invalid", "a file needs either `path` or `bytes`");
  OutboxFile file{.name = source.name.empty() ? default_name(source.path) : source.name};
  file.type = source.type.empty() ? media_type_of(file.name) : source.type;
  const protocol::Limits& limits = bounds_.limits;
  if (!protocol::is_utf8(file.name) || file.name.size() > limits.file_name_bytes) {
    refuse_file("invalid", "a file's name must be UTF-8 of up to " + std::to_string(limits.file_name_bytes) + " bytes");
  }
  if (file.type.size() > limits.file_type_bytes ||
      std::ranges::any_of(file.type, [](char c) { return c < ' ' || c > '~'; })) {
    refuse_file("invalid",
                "a file's type must be printable ASCII of up to " + std::to_string(limits.file_type_bytes) + " bytes");
  }
  file.size =
      source.bytes ? source.bytes->size() : static_cast<std::uint64_t>(open_source(source.path).status().st_size);
  check_size(file, use);
  return file;
}

template <typename Source>
OutboxFile Intake::copy(const Source& source, Use use) {
  OutboxFile file = check(source, use);
  const std::optional<OpenFile> from = source.bytes ? std::nullopt : std::optional(open_source(source.path));
  const OpenFile to = folder_.create();
  file.copy = to.path().filename().string();
  copies_.push_back(file.copy);
  // The source may be growing, so the size is that of the bytes which were copied.
  file.size = 0;
  Sha256 hash;
  while (true) {
    if (closing_.stop_requested()) refuse_file("closed", "the client has been closed");
    const std::string chunk =
        from ? from->read(file.size, copy_chunk_bytes) : source.bytes->substr(file.size, copy_chunk_bytes);
    if (chunk.empty()) break;
    to.write(file.size, chunk);
    hash.add(chunk);
    file.size += chunk.size();
    check_size(file, use);
  }
  to.sync();
  file.sha256 = hash.finish();
  return file;
}

std::string Intake::take_one(const DraftFile& file, std::vector<OutboxFile>& taken) {
  if (const std::optional<MessageFile>& known = file.forward) {
    taken.push_back(
        {.name = known->name, .type = known->type, .size = known->size, .upload = known->id, .finished = true});
    const auto preview = known->preview.empty() ? std::nullopt : std::optional(known->preview);
    return protocol::Attachment{known->id, preview, unless_zero(known->width), unless_zero(known->height)}.to_json();
  }
  protocol::Attachment named{.width = unless_zero(file.width), .height = unless_zero(file.height)};
  named.file = taken.emplace_back(copy(file, Use::file)).copy;
  if (file.preview) named.preview = taken.emplace_back(copy(*file.preview, Use::picture)).copy;
  return named.to_json();
}

Result<TakenFiles> Intake::take(const std::vector<DraftFile>& files) {
  if (files.empty()) return TakenFiles{};
  if (const std::uint64_t limit = bounds_.limits.message_files; files.size() > limit) {
    return Error{"too_large", "a message can hold at most " + std::to_string(limit) + " files"};
  }
  try {
    // All are checked first, so that a mistake in the last does not cost copying the others.
    for (const DraftFile& file : files) {
      if (file.forward) {
        check_forwarded(file);
      } else {
        check(file, Use::file);
      }
      if (file.preview) check(*file.preview, Use::picture);
    }
    const std::size_t copies_before = copies_.size();
    TakenFiles taken;
    protocol::ArrayWriter array;
    for (const DraftFile& file : files) array.add(take_one(file, taken.files));
    if (copies_.size() > copies_before) folder_.sync();
    taken.json = array.take();
    return taken;
  } catch (const Exception& failure) {
    return Error{failure.code(), failure.what()};
  }
}

Result<TakenFiles> Intake::take(const FileSource& avatar) {
  try {
    TakenFiles taken{.files = {copy(avatar, Use::picture)}};
    folder_.sync();
    return taken;
  } catch (const Exception& failure) {
    return Error{failure.code(), failure.what()};
  }
}

}  // namespace bida::client
