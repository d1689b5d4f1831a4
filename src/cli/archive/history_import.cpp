#include "cli/archive/history_import.hpp"

#include <fmt/format.h>

#include "cli/text.hpp"

namespace bida::cli::archive {
namespace {

/// Where a batch ends must depend on nothing but the input, or a second run would not repeat the first one's requests.
constexpr std::size_t batch_messages = 1000;
constexpr std::size_t batch_bytes = 128 * protocol::kib;

std::string message_json(const SpooledMessage& message, std::string_view files = "") {
  ObjectWriter out;
  out.string("id", message.id).string("from", message.from).integer("at", message.at).fields(message.fields);
  if (message.seq != 0) out.integer("seq", message.seq);
  if (!files.empty()) out.json("files", files);
  return out.flag("system", message.system).flag("recalled", message.recalled).take();
}

std::string attachments_json(const Json& files, const Writer::FileIds& id_of) {
  ArrayWriter list;
  for (const Json& file : files.items()) {
    ObjectWriter out;
    out.string("file", id_of(LocalFile::from_json(file)));
    if (file["preview"].is_object()) out.string("preview", id_of(LocalFile::from_json(file["preview"])));
    copy_fields(out, file, {"width", "height"});
    list.add(out.take());
  }
  return list.take();
}

}  // namespace

bool HistoryImport::run() {
  const Json listed = Json::parse(chat_.pins).value_or(Json());
  for (const Json& seq : listed.items()) listed_pins_.push_back(seq.integer().value_or(0));

  Spool::Messages messages(job_.spool, chat_.address);
  std::vector<SpooledMessage> batch;
  std::size_t bytes = 0;
  for (SpooledMessage message; messages.next(message);) {
    const bool has_files = !message.files.empty();
    if (has_files || batch.size() >= std::min(batch_messages, job_.limits.import_messages) || bytes >= batch_bytes) {
      if (!send(batch)) return false;
      batch.clear();
      bytes = 0;
    }
    if (!has_files) {
      bytes += message.id.size() + message.from.size() + message.fields.size();
      batch.push_back(message);
    } else if (!send_with_files(message)) {
      return false;
    }
  }
  return send(batch);
}

Write HistoryImport::write_of(std::string_view messages) const {
  return {"import", chat_.address.as,
          ObjectWriter().string("chat", chat_.address.chat).json("messages", messages).take_fields()};
}

bool HistoryImport::send(std::span<const SpooledMessage> messages) {
  if (messages.empty()) return true;
  ArrayWriter list;
  for (const SpooledMessage& message : messages) list.add(message_json(message));
  const Answer answer = writer_.apply(write_of(list.take()));
  if (answer.is_ok()) {
    count_answer(answer, messages.size());
    for (const SpooledMessage& message : messages) note_stored(message);
    return true;
  }
  if (messages.size() == 1) return refuse(messages.front(), answer);
  // A request is all or nothing, so halving it finds the message that was refused.
  const std::size_t half = messages.size() / 2;
  return send(messages.first(half)) && send(messages.subspan(half));
}

bool HistoryImport::send_with_files(const SpooledMessage& message) {
  const Json files = Json::parse(message.files).value_or(Json());
  Write write = write_of("[" + message_json(message, message.files) + "]");
  write.identity = write.fields;
  const std::optional<Answer> answer = writer_.apply_with_files(write, [&](const Writer::FileIds& id_of) {
    return write_of("[" + message_json(message, attachments_json(files, id_of)) + "]").fields;
  });
  if (answer && !answer->is_ok()) return refuse(message, *answer);
  if (answer) {
    count_answer(*answer, 1);
  } else {
    ++job_.skipped;
  }
  note_stored(message);
  return true;
}

void HistoryImport::count_answer(const Answer& answer, std::size_t messages) {
  const bool is_new = !answer.is_duplicate() || answer.was_resent;
  const std::uint64_t imported = is_new ? answer.frame["imported"].integer().value_or(0) : 0;
  job_.imported += imported;
  job_.skipped += messages - imported;
  if (is_new) job_.unlinked += answer.frame["unlinked"].integer().value_or(0);
}

bool HistoryImport::refuse(const SpooledMessage& message, const Answer& answer) {
  // Any other refusal is about the chat, and would meet each of the later messages too.
  const bool is_about_message =
      answer.code() == "id_conflict" || answer.code() == "too_large" || answer.code() == "upload";
  const bool goes_on = job_.skips_refused && is_about_message;
  writer_.report_refusal(message.place, answer,
                         goes_on ? "" : fmt::format("; {} is not imported from here on", chat_.address.wording()));
  return goes_on;
}

void HistoryImport::note_stored(const SpooledMessage& message) {
  if (count_ == 0 && message.seq != 0) first_seq_ = message.seq;
  const bool is_listed = std::ranges::count(listed_pins_, first_seq_ + count_) > 0;
  if ((message.pinned || is_listed) && !message.recalled) {
    if (pinned_.size() == job_.limits.pins) {
      job_.refusals.warn(pinned_.front().place,
                         fmt::format("not pinned, since a chat has room for only {} pins", job_.limits.pins));
      pinned_.erase(pinned_.begin());
    }
    pinned_.push_back({count_, message.at, message.place});
  }
  last_id_ = message.id;
  ++count_;
  note_author(message);
}

void HistoryImport::note_author(const SpooledMessage& message) {
  constexpr std::size_t most_recent_authors = 4096;
  if (!job_.makes_authors_members || chat_.lists_members || !chat_.address.is_group() || message.system) return;
  if (recent_authors_.size() == most_recent_authors) recent_authors_.clear();
  if (recent_authors_.insert(message.from).second) job_.spool.add_member(chat_.address, {message.from, message.place});
}

// An import of nothing gives the chat's last seq. Being a write, it gives the same one in a later run, when people may
// have written more.
std::uint64_t HistoryImport::last_seq() {
  if (last_seq_) return *last_seq_;
  Write write = write_of("[]");
  write.identity = fmt::format("{} after {} up to {}", write.fields, count_, last_id_);
  const Answer answer = writer_.apply(write);
  return last_seq_.emplace(answer.frame["lastSeq"].integer().value_or(first_seq_ + count_ - 1));
}

std::vector<HistoryImport::Pin> HistoryImport::pins() {
  // A chat's `pins` are in the order in which they were pinned.
  const auto rank = [&](const PinnedMessage& message) {
    return std::ranges::find(listed_pins_, first_seq_ + message.index) - listed_pins_.begin();
  };
  std::ranges::stable_sort(pinned_, std::less(), rank);
  for (const std::uint64_t seq : listed_pins_) {
    if (seq >= first_seq_ && seq - first_seq_ < count_) continue;
    job_.refusals.warn(chat_.place, fmt::format("`pins` has {}, and the input has no message with that seq", seq));
  }
  std::vector<Pin> pins;
  pins.reserve(pinned_.size());
  // Counting from the end is also right for an input that goes on from an earlier import.
  for (const PinnedMessage& message : pinned_) {
    pins.push_back({last_seq() + 1 + message.index - count_, message.at, message.place});
  }
  return pins;
}

}  // namespace bida::cli::archive
