#include "delivery/requests.hpp"

#include <algorithm>

namespace bida::delivery {

using namespace model;
using namespace protocol;

namespace {

/// Pings and acknowledgements may go past requests that are held back, up to this many beyond the limit.
constexpr std::size_t free_frame_slack = 16;

bool is_free(const Result<ClientFrame>& parsed) {
  return parsed && (std::holds_alternative<Ping>(*parsed) || std::holds_alternative<Ack>(*parsed));
}

}  // namespace

void Requests::add(const Json& frame, Result<ClientFrame>&& parsed, Instant now) {
  const bool at_once = is_free(parsed) ? in_flight_.size() < host_.limits.unanswered_requests + free_frame_slack &&
                                             !outgoing_.backed_up()
                                       : waiting_count_ == 0 && has_room() && throttle_allows(parsed, now);
  if (at_once) return submit(frame, std::move(parsed));
  waiting_.append(frame.dump()).append(1, '\n');
  ++waiting_count_;
}

void Requests::advance(Instant now) {
  if (now < throttled_until_ && throttled_until_ != never) return;
  throttled_until_ = never;
  while (waiting_count_ > 0 && has_room()) {
    const std::size_t length = waiting_.find('\n', waiting_offset_) - waiting_offset_;
    const Json frame = Json::parse(std::string_view(waiting_).substr(waiting_offset_, length)).value();
    Result<ClientFrame> parsed = parse_client_frame(frame, host_.limits);
    if (!is_free(parsed) && !throttle_allows(parsed, now)) break;
    waiting_offset_ += length + 1;
    --waiting_count_;
    submit(frame, std::move(parsed));
  }
  if (2 * waiting_offset_ > waiting_.size()) waiting_.substr(std::exchange(waiting_offset_, 0)).swap(waiting_);
}

bool Requests::has_room() const {
  return !query_in_flight_ && in_flight_.size() < host_.limits.unanswered_requests &&
         in_flight_bytes_ < host_.limits.unanswered_bytes && !outgoing_.backed_up();
}

bool Requests::throttle_allows(const Result<ClientFrame>& parsed, Instant now) {
  const auto* request = parsed ? std::get_if<Request>(&*parsed) : nullptr;
  if (const auto wait = request != nullptr ? throttle_.admit_content(*request, now) : std::nullopt) {
    throttled_until_ = wait->until;
    return false;
  }
  throttled_until_ = throttle_.admit_request(now).value_or(never);
  if (throttled_until_ != never && request != nullptr) throttle_.refund_content(content_bytes_of(*request));
  return throttled_until_ == never;
}

void Requests::submit(const Json& frame, Result<ClientFrame>&& parsed) {
  using Kind = InFlight::Kind;
  InFlight sent{Kind::refused};
  if (!parsed) {
    sent.error_frame = error_frame(id_of(frame), parsed.error());
  } else if (auto* request = std::get_if<Request>(&*parsed)) {
    query_in_flight_ = std::holds_alternative<Query>(request->action);
    sent = {query_in_flight_ ? Kind::query : Kind::write, request->canonical.size() + request->id.size()};
    sent.content_bytes = content_bytes_of(*request);
    Call& call = host_.calls.emplace_back();
    call.connection = id_;
    call.what = std::move(*request);
  } else if (auto* watch = std::get_if<Watch>(&*parsed)) {
    query_in_flight_ = true;
    sent = {Kind::query};
    host_.calls.push_back({id_, std::move(*watch)});
  } else if (is_free(parsed)) {
    const auto* ack = std::get_if<Ack>(&*parsed);
    sent = ack != nullptr ? InFlight{Kind::ack, 0, ack->pos} : InFlight{Kind::ping};
    host_.calls.push_back({id_, AskHead{}});
  } else {
    sent.error_frame = error_frame({}, {ErrorCode::invalid, "`hello` may only be the first frame"});
  }
  in_flight_bytes_ += sent.bytes;
  in_flight_.push(std::move(sent));
  pass_refusals();
}

// Answers come in the order asked, except that the head for a ping or an ack may overtake writes whose check is being
// tried again. Such an answer has no frame, while a write's always has one.
Requests::InFlight Requests::take_asked(const Answer& answer) {
  using Kind = InFlight::Kind;
  invariant(!in_flight_.empty(), "the engine answers only what was asked");
  if (answer.frame.empty() && in_flight_.front().kind == Kind::write) {
    const auto asks_head = [](const InFlight& asked) { return asked.kind == Kind::ping || asked.kind == Kind::ack; };
    const auto overtaker = std::find_if(in_flight_.begin(), in_flight_.end(), asks_head);
    invariant(overtaker != in_flight_.end(), "only a ping or an ack overtakes a write");
    std::rotate(in_flight_.begin(), overtaker, std::next(overtaker));
  }
  return in_flight_.pop();
}

std::optional<std::uint64_t> Requests::handle_answer(Answer answer, Instant now) {
  using Kind = InFlight::Kind;
  const InFlight asked = take_asked(answer);
  in_flight_bytes_ -= asked.bytes;
  if (asked.kind == Kind::query) query_in_flight_ = false;
  throttle_.settle(answer, asked.content_bytes, now);

  const bool valid_ack = asked.kind == Kind::ack && asked.ack_pos <= answer.head;
  if (asked.kind == Kind::ping) {
    outgoing_.push(ObjectWriter("pong").integer("head", answer.head).take());
  } else if (asked.kind == Kind::ack && !valid_ack) {
    outgoing_.push(error_frame({}, {ErrorCode::invalid, "`pos` of the ack is past the inbox's head"}));
  } else if (!answer.frame.empty()) {
    outgoing_.push(std::move(answer.frame));
  }
  pass_refusals();
  return valid_ack ? std::optional(asked.ack_pos) : std::nullopt;
}

void Requests::handle_opened() {
  opened_ = true;
  pass_refusals();
}

void Requests::pass_refusals() {
  while (opened_ && !in_flight_.empty() && in_flight_.front().kind == InFlight::Kind::refused) {
    outgoing_.push(in_flight_.pop().error_frame);
  }
}

void Requests::drop_waiting() {
  std::string().swap(waiting_);
  waiting_offset_ = waiting_count_ = 0;
  throttled_until_ = never;
}

void Requests::drop_in_flight() {
  for (const InFlight& unapplied : in_flight_) throttle_.refund_content(unapplied.content_bytes);
  in_flight_ = {};
  in_flight_bytes_ = 0;
}

bool Requests::over_limit() const {
  return waiting_count_ + in_flight_.size() > host_.limits.unanswered_requests + free_frame_slack ||
         waiting_.size() - waiting_offset_ + in_flight_bytes_ > host_.limits.unanswered_bytes;
}

}  // namespace bida::delivery
