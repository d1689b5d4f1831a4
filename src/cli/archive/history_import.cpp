#include "cli/archive/history_import.hpp"

#include <fmt/format.h>

#include <map>
#include <utility>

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

/// Where an `import` of `count` messages has put the first. 0 if it has skipped any, since those may be anywhere.
std::uint64_t first_seq_in(const Answer& answer, std::size_t count) {
  if (answer.frame["imported"].integer() != count) return 0;
  return answer.frame["lastSeq"].integer().value_or(0) + 1 - count;
}

}  // namespace

bool HistoryImport::run() {
  const Json listed = Json::parse(chat_.pins).value_or(Json());
  for (const Json& seq : listed.items()) listed_pins_.push_back(seq.integer().value_or(0));
  const bool goes_on = send_all();
  recall_all();
  return goes_on;
}

bool HistoryImport::send_all() {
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
  const std::optional<Answer> answer = apply_batch(write_of(list.take()));
  if (!answer) return false;
  if (answer->is_ok()) {
    count_answer(*answer, messages.size());
    std::uint64_t seq = first_seq_in(*answer, messages.size());
    for (const SpooledMessage& message : messages) note_stored(message, seq == 0 ? 0 : seq++);
    return true;
  }
  if (messages.size() == 1) return refuse(messages.front(), *answer);
  // A request is all or nothing, so halving it finds the message that was refused.
  const std::size_t half = messages.size() / 2;
  return send(messages.first(half)) && send(messages.subspan(half));
}

// Nothing but its request ids outlasts a direct chat that `user.delete` has erased. So its first batch has an id that
// does not depend on the messages, and any later run meets that id, at no cost to the first run.
std::optional<Answer> HistoryImport::apply_batch(Write write) {
  if (!chat_.address.is_group() && !std::exchange(has_sent_batch_, true)) {
    write.identity = "the first batch of " + chat_.address.chat;
    Answer answer = writer_.apply(write);
    const bool has_conflict = answer.code() == "id_conflict";
    if ((has_conflict || answer.is_duplicate()) && !check_not_deleted()) return std::nullopt;
    if (!has_conflict) return answer;
    write.identity.clear();
  }
  return writer_.apply(write);
}

bool HistoryImport::check_not_deleted() {
  if (chat_.address.is_group() || is_known_to_exist_) return true;
  ObjectWriter query("chats");
  query.string("as", chat_.address.as).string("chat", chat_.address.chat).flag("unlisted", true);
  is_known_to_exist_ = !writer_.query(query.take()).frame["chats"].items().empty();
  if (!is_known_to_exist_) writer_.report_deleted(chat_);
  return is_known_to_exist_;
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
    if (!check_not_deleted()) return false;
    ++job_.skipped;
  }
  note_stored(message, answer ? first_seq_in(*answer, 1) : 0);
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
  const bool has_conflict = answer.code() == "id_conflict";
  if (has_conflict && message.recalled) {
    ++job_.skipped;
    note_stored(message, 0);
    recalled_.back().has_conflict = true;
    return true;
  }
  // Any other refusal is about the chat, and would meet each of the later messages too. With `seq` there can be no
  // hole.
  const bool can_be_left_out = message.seq == 0 && (answer.code() == "too_large" || answer.code() == "upload");
  const bool goes_on = job_.skips_refused && (has_conflict || can_be_left_out);
  ++last_input_seq_;
  writer_.report_refusal(message.place, answer,
                         goes_on ? "" : fmt::format("; {} is not imported from here on", chat_.address.wording()));
  return goes_on;
}

void HistoryImport::note_stored(const SpooledMessage& message, std::uint64_t seq) {
  last_input_seq_ = message.seq != 0 ? message.seq : last_input_seq_ + 1;
  // After a refused line, counting no longer shows which message a seq means.
  const bool is_listed = std::ranges::count(listed_pins_, last_input_seq_) > 0 &&
                         (message.seq != 0 || !job_.gaps.before(chat_.address, message.place));
  if (message.recalled) {
    if (seq == 0) recalled_.push_back({message.id, message.from, message.at, message.place});
  } else if (message.pinned || is_listed) {
    if (pinned_.size() == job_.limits.pins) {
      job_.refusals.warn(pinned_.front().place,
                         fmt::format("not pinned, since a chat has room for only {} pins", job_.limits.pins));
      pinned_.erase(pinned_.begin());
    }
    pinned_.push_back({message.id, message.from, message.at, message.place, seq, message.pinned ? 0 : last_input_seq_});
  }
  last_id_ = message.id;
  ++count_;
}

void HistoryImport::find_seqs(std::vector<Target>& targets) {
  std::map<std::pair<std::string_view, std::string_view>, Target*> missing;
  for (Target& target : targets) {
    if (target.seq == 0) missing[{target.from, target.id}] = &target;
  }
  for (std::uint64_t before = protocol::max_integer; !missing.empty();) {
    ObjectWriter query("history");
    if (!chat_.address.is_group()) query.string("as", chat_.address.as);
    query.string("chat", chat_.address.chat).flag("whole", true).integer("before", before);
    const Answer answer = writer_.query(query.integer("limit", job_.limits.page_items).take());
    const std::span<const Json> page = answer.frame["messages"].items();
    if (page.empty()) return;
    for (const Json& message : page) {
      const auto found = missing.find({message["from"].string(), message["id"].string()});
      if (found == missing.end() || message["at"].integer() != found->second->at) continue;
      found->second->seq = message["seq"].integer().value_or(0);
      found->second->is_recalled = message["recalled"].boolean();
      missing.erase(found);
    }
    before = page.front()["seq"].integer().value_or(0);
  }
}

void HistoryImport::recall_all() {
  find_seqs(recalled_);
  for (const Target& message : recalled_) {
    if (message.seq == 0 && message.has_conflict) {
      job_.refusals.refuse(message.place,
                           "it is `recalled`, but the server has no message with its `id`, `from` and "
                           "`at` to recall; give it the `at` that it was imported with");
    }
    if (message.seq == 0 || message.is_recalled) continue;
    ObjectWriter fields;
    fields.string("chat", chat_.address.name_for(message.from))
        .integer("seq", message.seq)
        .integer("sentAt", message.at);
    const Answer answer = writer_.apply({"recall", chat_.address.is_group() ? "" : message.from, fields.take_fields()});
    if (answer.is_ok()) {
      ++job_.recalled;
    } else {
      writer_.report_refusal(message.place, answer, " (in `recall`); the message can still be read");
    }
  }
}

// An import of nothing gives the chat's last seq. Being a write, it gives the same one in a later run, when people may
// have written more.
std::uint64_t HistoryImport::last_seq() {
  if (last_seq_) return *last_seq_;
  Write write = write_of("[]");
  write.identity = fmt::format("{} after {} up to {}", write.fields, count_, last_id_);
  const Answer answer = writer_.apply(write);
  return last_seq_.emplace(answer.frame["lastSeq"].integer().value_or(last_input_seq_));
}

std::vector<HistoryImport::Pin> HistoryImport::pins() {
  find_seqs(pinned_);
  // A chat's `pins` are in the order in which they were pinned.
  const auto rank = [&](const Target& message) {
    return std::ranges::find(listed_pins_, message.seq) - listed_pins_.begin();
  };
  std::ranges::stable_sort(pinned_, std::less(), rank);
  std::vector<Pin> pins;
  for (const Target& message : pinned_) {
    if (message.listed_seq != 0 && message.listed_seq != message.seq) continue;
    if (message.seq == 0 || message.is_recalled) {
      job_.refusals.warn(message.place, "not pinned, since it has been recalled or has expired");
    } else {
      pins.push_back({message.seq, message.at, message.place});
    }
  }
  for (const std::uint64_t seq : listed_pins_) {
    if (std::ranges::count(pins, seq, &Pin::seq) > 0) continue;
    job_.refusals.warn(chat_.place,
                       fmt::format("`pins` has {}, which is left out, since no message of the input is sure "
                                   "to have that seq; `pinned` on a message needs none",
                                   seq));
  }
  return pins;
}

}  // namespace bida::cli::archive
