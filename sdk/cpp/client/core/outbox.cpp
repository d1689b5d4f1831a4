#include "client/core/outbox.hpp"

#include <cstdlib>

#include "client/core/edits.hpp"
#include "client/core/request_files.hpp"
#include "client/core/stream_ends.hpp"
#include "client/core/view.hpp"

namespace bida::client {
namespace {

constexpr std::int64_t age_check_grain_ms = 250;
constexpr std::size_t max_sends_awaiting_event = 1024;

Result<Json> parse_frame(std::string_view frame, const protocol::Limits& limits) {
  if (frame.size() + std::string_view("[]").size() > limits.frame_bytes) {
    return Error{"too_large", "the request is over the limit of " + std::to_string(limits.frame_bytes) + " bytes"};
  }
  auto json = Json::parse(frame);
  if (!json || !json->is_object()) return Error{"invalid", "the request is not a JSON object in valid UTF-8"};
  return std::move(*json);
}

Result<CheckedRequest> check_parsed(Json json, const protocol::Limits& limits) {
  auto request = protocol::parse_request(json, limits);
  if (!request) return Error{std::string(protocol::name_of(request.error().code)), request.error().message};
  return CheckedRequest{std::move(json), std::move(*request)};
}

bool same_files(const Json& sent, const Json& stored) {
  const auto id_of = [](const Json& file) { return file["file"].string(); };
  return std::ranges::equal(sent.items(), stored.items(), {}, id_of, id_of);
}

bool same_content(const Json& send, const Json& event) {
  return send["text"].string() == event["text"].string() && same_files(send["files"], event["files"]) &&
         send["data"].dump(Json::KeyOrder::sorted) == event["data"].dump(Json::KeyOrder::sorted) &&
         texts_of(send["mentions"]) == texts_of(event["mentions"]) &&
         send["streaming"].boolean() == event["streaming"].boolean() &&
         send["replyTo"].integer() == event["replyTo"].integer() &&
         send["system"].boolean() == event["system"].boolean();
}

/// Whether the event of a write that has had its `ok` is still to come.
bool awaits_event(const Ledger& ledger, const OutboxEntry& entry, bool duplicate) {
  if (entry.type != "send" || entry.chat.empty()) return false;
  if (duplicate) return !has_moved_past(ledger, entry);
  const auto held = held_message(ledger, entry.chat, entry.seq);
  return !held || !is_message_of(*held, entry);
}

/// Under `as` a chat's name is the other user's, so this device knows nothing of the message.
bool is_own_edit(const Json& frame) {
  return frame["type"].string() == "edit" && frame["as"].is_null();
}

/// Whether a request repeats a queued one, whose `baseRev` the outbox may have raised.
bool same_request(const OutboxEntry& queued, const OutboxEntry& request) {
  const auto comparable = [](const OutboxEntry& entry) {
    const Json frame = parse_stored(frame_by_content(entry));
    return parse_stored(with_field(frame, "baseRev", "0")).dump(Json::KeyOrder::sorted);
  };
  return comparable(queued) == comparable(request);
}

Error no_such_request(const char* kind) {
  return {"not_found", std::string("the outbox has no ") + kind + " request with that id"};
}

}  // namespace

State state_of(const OutboxEntry& entry, Now now) {
  // After the clock has been set back, the age is unknown, and the request must not look fresh for hours.
  const bool overdue = std::abs(now.wall_ms - entry.queued_at_ms) >= unconfirmed_after_ms;
  return entry.state == State::pending && overdue ? State::unconfirmed : entry.state;
}

Failure failure_of(const OutboxEntry& entry) {
  const Json frame = parse_stored(entry.frame);
  Failure failure{.id = entry.id, .type = entry.type, .chat = entry.chat, .json = entry.frame, .error = entry.error};
  failure.seq = number_of(frame["seq"]);
  if (entry.type == "send" || entry.type == "edit")
    failure.content = {text_of(frame["text"]), data_of(frame["data"]), texts_of(frame["mentions"])};
  return failure;
}

Error error_of(const Json& frame) {
  return {text_of(frame["code"]), text_of(frame["message"])};
}

Result<CheckedRequest> check_request(std::string_view frame, const protocol::Limits& limits) {
  auto json = parse_frame(frame, limits);
  if (!json) return json.error();
  return check_parsed(std::move(*json), limits);
}

std::string with_id(const Json& frame, std::string_view id) {
  return with_field(frame, "id", json_string(id));
}

Result<std::string> Outbox::add(Now now, std::string_view frame, std::vector<OutboxFile> files,
                                std::size_t freed_bytes) {
  auto given = parse_frame(frame, limits_);
  if (!given) return given.error();
  const bool named = !(*given)["id"].is_null();
  // A request with the app's own id stays as it is, so that a repeat of it is the same request.
  if (!named && is_own_edit(*given) && (*given)["baseRev"].is_null()) {
    given = parse_frame(with_current_base(ledger_, *given), limits_);
    if (!given) return given.error();
  }
  std::string text = named ? std::string(frame) : with_id(*given, fresh_id(now));
  const auto checked = named ? check_parsed(std::move(*given), limits_) : check_request(text, limits_);
  if (!checked) return checked.error();
  const auto& [json, request] = *checked;
  if (!std::holds_alternative<protocol::Write>(request.action)) return Error{"invalid", "a query is not a write"};

  // Under `as` a chat's name is the other user's, so the request belongs to no chat here.
  const std::string chat = request.as.empty() ? text_of(json["chat"]) : "";
  OutboxEntry entry{.id = request.id, .type = text_of(json["type"]), .chat = chat, .frame = std::move(text)};
  entry.files = std::move(files);
  if (const auto earlier = named ? ledger_.read().request(request.id) : std::nullopt) {
    if (same_request(*earlier, entry)) return request.id;
    return Error{"id_conflict", "the outbox holds another request with that id"};
  }
  // The server takes a request for a repeat only if it names the same uploads.
  if (has_copies(entry)) reuse_uploads(entry, ledger_.read().past_uploads(past_uploads_key(entry)));
  if (entry.type == "edit" || entry.type == "clear") entry.seq = number_of(json["seq"]);
  return append(now, std::move(entry), freed_bytes);
}

Result<std::string> Outbox::add_ending(Now now, const Json& frame, bool must_match) {
  const std::string id = text_of(frame["id"]);
  const std::optional<OutboxEntry> earlier = ledger_.read().request(id);
  if (must_match && earlier && !same_content(parse_stored(earlier->frame), frame)) {
    return Error{"id_conflict", "the outbox holds a stream with that id and other content"};
  }
  if (must_match) ledger_.after_commit([this, id] { must_match_.insert(id); });
  if (earlier) return id;
  if (number_of(frame["seq"]) != 0) return add(now, frame.dump());
  if (const auto checked = check_request(with_field(frame, "seq", "1"), limits_); !checked) return checked.error();
  return append(now, {.id = id, .type = text_of(frame["type"]), .chat = text_of(frame["chat"]), .frame = frame.dump()},
                0);
}

void Outbox::watch_beginning(const OutboxEntry& send) {
  auto& answer = beginnings_[send.id];
  if (send.state == State::sent) answer = MessagePlace{send.seq, send.at};
}

Result<std::string> Outbox::retry(Now now, const std::string& id) {
  const auto entry = ledger_.read().request(id);
  if (!entry) return no_such_request("such");
  if (entry->state != State::failed) return id;
  Json frame = parse_stored(entry->frame);
  if (is_own_edit(frame) && (entry->error.code == "conflict" || frame["baseRev"].is_null())) {
    frame = parse_stored(with_current_base(ledger_, frame));
  }
  const std::size_t freed_bytes = entry->frame.size() + copied_bytes(*entry);
  auto fresh = add(now, with_id(frame, fresh_id(now)), with_uploads_in_doubt(entry->files), freed_bytes);
  if (fresh) erase_failed(*entry);
  return fresh;
}

Status Outbox::discard(const std::string& id) {
  auto entry = ledger_.read().request(id);
  if (entry && entry->state == State::pending && has_copies(*entry)) {
    if (files_.may_be_stored(entry->order)) {
      return Error{"conflict", "the request has gone to the server and may be stored, so it cannot be cancelled"};
    }
    entry->error = {"cancelled", "the request was discarded before it was sent"};
  } else if (!entry || entry->state != State::failed) {
    return no_such_request("failed");
  }
  erase_failed(*entry);
  if (!entry->files.empty()) ledger_.purge_after_commit();
  return Done{};
}

void Outbox::save_files(const std::string& id, std::vector<OutboxFile> files) {
  OutboxEntry entry = ledger_.read().request(id).value();
  entry.files = std::move(files);
  ledger_.write().put_request_files(entry.order, entry.files);
  if (!awaits_uploads(entry)) ledger_.write().put_past_uploads(past_uploads_key(entry), uploads_of(entry));
  index_files(entry);
  announce(entry);
}

void Outbox::fail_upload(const std::string& id, Error error) {
  OutboxEntry entry = ledger_.read().request(id).value();
  entry.error = std::move(error);
  fail(entry);
}

void Outbox::on_answer(std::uint64_t order, const Json& answer) {
  if (answer["type"].string() == "ok") {
    oks_[text_of(answer["id"])] = {order, number_of(answer["seq"]), static_cast<std::int64_t>(number_of(answer["at"])),
                                   answer["duplicate"].boolean(), number_of(answer["rev"])};
    return;
  }
  auto entry = unanswered(answer["id"].string(), order);
  if (!entry) return;
  if (upload_again(*entry, answer)) return;
  entry->error = error_of(answer);
  if (was_ended_before(*entry) && !must_match_.contains(entry->id)) return erase(*entry);
  if (begins_stream(*entry) && !on_stream_refused(*entry)) return erase_failed(*entry);
  fail(*entry);
  if (entry->type == "edit" && !entry->chat.empty()) on_edit_refused(ledger_, *entry);
}

void Outbox::save_oks() {
  for (const auto& [id, ok] : oks_) save_ok(id, ok);
  oks_.clear();
}

void Outbox::on_own_message(const Json& event) {
  const auto entry = ledger_.read().request(event["id"].string());
  // A send under `as` has no chat here, so it never matches.
  if (!entry || entry->type != "send" || entry->state == State::failed || entry->chat != event["chat"].string()) return;
  const auto ok = oks_.extract(entry->id);
  const bool answered = entry->state == State::sent || (ok && ok.mapped().order == entry->order);
  if (!answered && !same_content(parse_stored(frame_to_send(*entry)), event)) return;
  const bool begins = entry->state == State::pending && begins_stream(*entry);
  // The event may be that of an earlier run's message, which only the answer can tell.
  if (begins && !answered && may_end_empty(entry->id)) return;
  erase(*entry);
  if (!begins) return;
  const auto at = static_cast<std::int64_t>(number_of(event["at"]));
  on_stream_begun(entry->id, {number_of(event["seq"]), at, answered && ok.mapped().duplicate});
}

void Outbox::on_head(std::uint64_t head) {
  save_oks();
  // A lower head means that the server has gone back to a backup, and the earlier one may never be reached.
  if (sweep_ && sweep_->head <= head) return;
  // Every entry before the first pending one has been answered. Those that have passed an upload get a later sweep.
  const auto first = ledger_.read().pending_requests(0, 1, 1);
  sweep_ = Sweep{head, first.empty() ? ledger_.totals().last_order : first.front().order - 1};
}

void Outbox::sweep() {
  if (!sweep_ || ledger_.pos() < sweep_->head) return;
  if (sweep_->through_order != 0) erase_sent(sweep_->through_order);
  sweep_.reset();
}

bool Outbox::take_head_request() {
  if (awaiting_event_ < max_sends_awaiting_event) return false;
  awaiting_event_ = 0;
  return true;
}

void Outbox::forget_sent() {
  sweep_.reset();
  erase_sent(ledger_.totals().last_order);
}

std::int64_t Outbox::tick(Now now, Notices& notices) {
  if (!has_ticked_) watch_age(now);  // For the requests that earlier runs have left.
  has_ticked_ = true;
  if (ledger_.totals().pending == 0) age_checks_ms_.clear();
  while (!age_checks_ms_.empty() && age_checks_ms_.front() <= now.steady_ms) {
    age_checks_ms_.pop_front();
    notices.everything_changed();
  }
  return age_checks_ms_.empty() ? never : age_checks_ms_.front();
}

Result<std::string> Outbox::append(Now now, OutboxEntry entry, std::size_t freed_bytes) {
  OutboxTotals& totals = ledger_.edit_totals();
  const std::uint64_t held_bytes = totals.pending_bytes + totals.failed_bytes + totals.copied_bytes;
  if (held_bytes - freed_bytes + entry.frame.size() + copied_bytes(entry) > limit_bytes_) {
    return Error{"outbox_full", "the outbox is at its limit of " + std::to_string(limit_bytes_) + " bytes" +
                                    (totals.failed > 0 ? "; discard its failed requests to make room" : "")};
  }
  ledger_.write().erase_refusal(entry.id);
  entry.order = ++totals.last_order;
  entry.queued_at_ms = now.wall_ms;
  ++totals.pending;
  totals.pending_bytes += entry.frame.size();
  totals.copied_bytes += copied_bytes(entry);
  ledger_.write().add_request(entry);
  index_files(entry);
  announce(entry);
  watch_age(now);
  return std::move(entry.id);
}

std::optional<OutboxEntry> Outbox::unanswered(std::string_view id, std::uint64_t order) const {
  auto entry = ledger_.read().request(id);
  if (!entry || entry->order != order || entry->state != State::pending) return std::nullopt;
  return entry;
}

void Outbox::fail(OutboxEntry& pending) {
  uncount(pending);
  pending.state = State::failed;
  OutboxTotals& totals = ledger_.edit_totals();
  ++totals.failed;
  totals.failed_bytes += pending.frame.size();
  totals.copied_bytes += copied_bytes(pending);
  ledger_.notices().add(failure_of(pending));
  ledger_.write().update_request(pending);
  index_files(pending);
  announce(pending);
}

// The server does not remember this refusal, so the request keeps its id. Its other uploads are of about the same age,
// and are asked about too.
bool Outbox::upload_again(const OutboxEntry& refused, const Json& answer) {
  if (answer["code"].string() != "not_found" || !answer["file"].is_string()) return false;
  std::vector<OutboxFile> files = with_uploads_in_doubt(refused.files);
  const auto lost = std::ranges::find(files, answer["file"].string(), &OutboxFile::upload);
  if (lost == files.end() || lost->copy.empty()) return false;
  lost->upload.clear();
  save_files(refused.id, std::move(files));
  return true;
}

void Outbox::index_files(const OutboxEntry& entry) {
  if (has_copies(entry)) ledger_.after_commit([this, entry] { files_.put(entry); });
}

void Outbox::save_ok(std::string_view id, const Ok& ok) {
  auto entry = unanswered(id, ok.order);
  if (!entry) return;
  // A recall may have been saved, and the disk purged, while this entry still held the content.
  if (ok.duplicate) ledger_.purge_after_commit();
  if (entry->type == "edit" && !entry->chat.empty()) {
    erase(*entry);
    on_edit_stored(ledger_, *entry, ok.rev);
    return;
  }
  if (entry->type == "recall" && !entry->chat.empty()) withdraw_overtaken_edits(*entry);
  if (begins_stream(*entry)) on_stream_begun(entry->id, {ok.seq, ok.at, ok.duplicate});
  entry->seq = ok.seq;
  entry->at = ok.at;
  if (!awaits_event(ledger_, *entry, ok.duplicate)) {
    erase(*entry);
    return;
  }
  uncount(*entry);
  entry->state = State::sent;
  ++awaiting_event_;
  ledger_.write().update_request(*entry);
  index_files(*entry);
  announce(*entry);
}

bool Outbox::may_end_empty(const std::string& id) const {
  const std::optional<OutboxEntry> ending = ledger_.read().request(stream_end_id(id));
  return ending ? ending->type == "recall" : beginnings_.contains(id);
}

void Outbox::on_stream_begun(const std::string& id, MessagePlace place) {
  tell_writer(id, place);
  for (OutboxEntry& ending : queued_endings(ledger_, id)) {
    if (!awaits_beginning(ending)) continue;
    // The message may have an earlier run's text.
    if (place.duplicate && ending.type == "recall") {
      erase(ending);
      continue;
    }
    const Json with_seq = parse_stored(with_field(parse_stored(ending.frame), "seq", std::to_string(place.seq)));
    rewrite(ending, with_field(with_seq, "sentAt", std::to_string(place.at)));
    ending.seq = place.seq;
    ledger_.write().update_request(ending);
  }
}

// A reply that was written before the refusal came fails as one plain send, so that its text can be tried again.
bool Outbox::on_stream_refused(OutboxEntry& send) {
  tell_writer(send.id, send.error);
  bool has_writer = beginnings_.contains(send.id);
  std::string text;
  for (OutboxEntry& ending : queued_endings(ledger_, send.id)) {
    if (!awaits_beginning(ending)) continue;
    text = text_of(parse_stored(ending.frame)["text"]);
    has_writer = true;
    ending.error = send.error;
    erase_failed(ending);
  }
  if (text.empty()) return !has_writer;
  const Json plain = parse_stored(with_field(parse_stored(send.frame), "streaming", "false"));
  rewrite(send, with_field(plain, "text", json_string(text)));
  return true;
}

void Outbox::tell_writer(const std::string& id, const Result<MessagePlace>& answer) {
  ledger_.after_commit([this, id, answer] {
    if (const auto watched = beginnings_.find(id); watched != beginnings_.end()) watched->second = answer;
  });
}

void Outbox::rewrite(OutboxEntry& pending, std::string frame) {
  ledger_.edit_totals().pending_bytes -= pending.frame.size();
  ledger_.edit_totals().pending_bytes += frame.size();
  pending.frame = std::move(frame);
  ledger_.write().rewrite_request(pending.order, pending.frame);
}

// The server would refuse them, and the user has already said that their text should go.
void Outbox::withdraw_overtaken_edits(const OutboxEntry& recall) {
  const std::uint64_t seq = number_of(parse_stored(recall.frame)["seq"]);
  while (auto edit = ledger_.read().first_edit(recall.chat, seq)) {
    if (edit->order > recall.order) return;
    edit->error = {"not_found", "the message was recalled before this edit was stored"};
    erase_failed(*edit);
    ledger_.purge_after_commit();
  }
}

void Outbox::erase_failed(const OutboxEntry& entry) {
  erase(entry);
  ledger_.write().put_refusal(entry.id, entry.error);
}

void Outbox::erase(const OutboxEntry& entry) {
  uncount(entry);
  ledger_.write().erase_request(entry.order);
  if (has_copies(entry)) {
    const bool is_stored = entry.error.code.empty();
    ledger_.after_commit([this, order = entry.order, is_stored] { files_.erase(order, is_stored); });
  }
  if (must_match_.contains(entry.id)) ledger_.after_commit([this, id = entry.id] { must_match_.erase(id); });
  announce(entry);
}

void Outbox::uncount(const OutboxEntry& entry) {
  OutboxTotals& totals = ledger_.edit_totals();
  if (entry.state != State::sent) totals.copied_bytes -= copied_bytes(entry);
  if (entry.state == State::failed) {
    --totals.failed;
    totals.failed_bytes -= entry.frame.size();
  }
  if (entry.state == State::sent && awaiting_event_ > 0) --awaiting_event_;
  if (entry.state == State::pending) {
    protocol::invariant(totals.pending > 0, "a request leaves the outbox's count of pending ones only once");
    --totals.pending;
    totals.pending_bytes -= entry.frame.size();
  }
}

void Outbox::erase_sent(std::uint64_t through_order) {
  if (ledger_.write().erase_sent_requests(through_order) == 0) return;
  ledger_.notices().everything_changed();
  ledger_.purge_after_commit();  // No event will tell this device if these messages are recalled.
}

void Outbox::announce(const OutboxEntry& entry) {
  ledger_.notices().outbox_changed();
  if (entry.type == "profile.set") ledger_.notices().profile_changed(ledger_.meta().user);
  if (entry.chat.empty()) return;
  if (entry.type == "send" || entry.type == "clear" || ends_stream(entry))
    ledger_.notices().messages_changed(entry.chat);
  if (entry.type == "clear") ledger_.notices().chat_list_changed();
}

void Outbox::watch_age(Now now) {
  const std::int64_t due_ms = now.steady_ms + unconfirmed_after_ms;
  if (age_checks_ms_.empty() || age_checks_ms_.back() < due_ms) age_checks_ms_.push_back(due_ms + age_check_grain_ms);
}

}  // namespace bida::client
