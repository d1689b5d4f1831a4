#include "cli/archive/link.hpp"

namespace bida::cli::archive {
namespace {

using LinkClock = std::chrono::steady_clock;

// Both stay under what the protocol lets a client leave unanswered.
constexpr std::size_t window_requests = 128;
constexpr std::size_t window_bytes = 512 * protocol::kib;

constexpr std::chrono::milliseconds stop_check_interval{100};
constexpr std::chrono::seconds ping_after{5};
constexpr std::chrono::seconds dead_after{30};

bool window_has_room(const std::vector<std::string>& requests, std::size_t answered, std::size_t sent) {
  if (sent - answered >= window_requests) return false;
  std::size_t bytes = 0;
  for (std::size_t index = answered; index <= sent; ++index) bytes += requests[index].size();
  return sent == answered || bytes <= window_bytes;
}

}  // namespace

std::vector<Answer> Link::ask_all(const std::vector<std::string>& requests) {
  std::vector<Answer> answers;
  Patience patience(remote_);
  doubtful_ = 0;
  while (true) {
    const bool was_connected = !welcome_.is_null();
    const std::optional<Error> failure = exchange(requests, answers, patience);
    if (!failure) return answers;
    welcome_ = {};
    doubtful_ = std::max(doubtful_, sent_);
    // A connection that has lain idle may have ended long ago, which is no outage.
    if (!was_connected) patience.wait_after(*failure);
  }
}

Answer Link::ask(std::string request) {
  std::vector<std::string> requests;
  requests.push_back(std::move(request));
  return std::move(ask_all(requests).front());
}

protocol::Limits Link::limits() {
  ask_all({});
  return protocol::Limits::from_json(welcome_["limits"]);
}

std::optional<Error> Link::exchange(const std::vector<std::string>& requests, std::vector<Answer>& answers,
                                    Patience& patience) {
  if (welcome_.is_null()) transport_->connect();
  sent_ = answers.size();
  auto heard_at = LinkClock::now();
  bool has_pinged = false;
  while (welcome_.is_null() || answers.size() < requests.size()) {
    patience.check();
    if (!welcome_.is_null()) {
      while (sent_ < requests.size() && window_has_room(requests, answers.size(), sent_)) {
        transport_->send(requests[sent_++]);
      }
      if (!has_pinged && LinkClock::now() - heard_at > ping_after) {
        transport_->send(ObjectWriter("ping").take());
        has_pinged = true;
      }
    }

    const client::Traffic traffic = transport_->wait(stop_check_interval);
    if (traffic.opened) transport_->send(ObjectWriter("hello").string("token", remote_.flags().token()).take());
    if (traffic.heard) {
      heard_at = LinkClock::now();
      has_pinged = false;
    }
    const std::size_t answered = answers.size();
    std::optional<Error> end = traffic.lost;
    for (const std::string& message : traffic.messages) {
      if (std::optional<Error> bye = receive(message, answers)) end = std::move(bye);
    }
    if (answers.size() > answered) patience.note_progress();
    if (end) return end;
    if (LinkClock::now() - heard_at > dead_after) return Error{"network", "the connection has gone silent"};
  }
  return std::nullopt;
}

// Events for the token's own user go unacknowledged, since that would tell their senders that a device has them. The
// server then ends the connection now and again, at no cost but a new one.
std::optional<Error> Link::receive(const std::string& message, std::vector<Answer>& answers) {
  const Json frames = Json::parse(message).value_or(Json());
  for (const Json& frame : frames.items()) {
    const std::string_view type = frame["type"].string();
    if (type == "welcome") welcome_ = frame;
    if (type == "ok" || type == "error") answers.push_back({frame, answers.size() < doubtful_});
    if (type != "bye") continue;
    Error cause{std::string(frame["code"].string()), std::string(frame["message"].string())};
    if (!frame["retry"].boolean()) fail_with(cause);
    return cause;
  }
  return std::nullopt;
}

}  // namespace bida::cli::archive
