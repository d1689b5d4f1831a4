#include "server/metrics/thread_meter.hpp"

namespace bida::server {
namespace {

/// `pick` gives a meter's Tally.
template <class Pick>
Metrics::Reading total_of(const std::deque<ThreadMeter>& meters, Pick pick) {
  return [&meters, pick] {
    std::uint64_t total = 0;
    for (const ThreadMeter& meter : meters) total += std::invoke(pick, meter).value();
    return static_cast<double>(total);
  };
}

}  // namespace

void ThreadMeter::note_connected() {
  connected_.add();
  connections_.add();
}

void ThreadMeter::note_response(unsigned status) {
  responses_.at(static_cast<std::size_t>(std::find(statuses.begin(), statuses.end(), status) - statuses.begin())).add();
}

void ThreadMeter::note_replies(const std::vector<model::Reply>& replies) {
  for (const model::Reply& reply : replies) {
    if (const auto* answer = std::get_if<model::Answer>(&reply.what)) {
      Tally& results = answer->error ? errors_ : oks_;
      if (!answer->frame.empty()) results.add();
      if (answer->duplicate) duplicates_.add();
    } else if (const auto* events = std::get_if<model::Events>(&reply.what)) {
      events_.add(events->sizes.size());
    } else if (const auto* opened = std::get_if<model::Opened>(&reply.what); opened != nullptr && opened->start.reset) {
      Tally& resets = opened->start.reset == protocol::Reset::expired ? expired_resets_ : diverged_resets_;
      resets.add();
    }
  }
}

void ThreadMeter::show(const std::deque<ThreadMeter>& meters, Metrics& metrics) {
  const auto total = [&meters](Tally ThreadMeter::*tally) { return total_of(meters, tally); };
  metrics.gauge("bida_connections", "Open WebSockets.", total(&ThreadMeter::connections_));
  metrics.counter("bida_connections_opened_total", "WebSockets opened.", total(&ThreadMeter::connected_));
  metrics.counter("bida_tls_failures_total", "HTTP connections and handshakes that TLS refused.",
                  total(&ThreadMeter::tls_failures_));
  for (const auto& [result, tally] : {std::pair{"ok", &ThreadMeter::oks_}, {"error", &ThreadMeter::errors_}}) {
    metrics.counter("bida_requests_total", "Well-formed requests answered.", total(tally), {"result", result});
  }
  metrics.counter("bida_duplicates_total", "Repeated requests that got their first answer and changed nothing.",
                  total(&ThreadMeter::duplicates_));
  metrics.counter("bida_events_fetched_total", "Events read from inboxes for devices and long polls.",
                  total(&ThreadMeter::events_));
  metrics.counter("bida_repushes_total", "Events pushed again because no ack came in time.",
                  total(&ThreadMeter::repushes_));
  for (const auto& [reason, tally] :
       {std::pair{"expired", &ThreadMeter::expired_resets_}, {"diverged", &ThreadMeter::diverged_resets_}}) {
    metrics.counter("bida_resets_total", "Cursors that could not be resumed.", total(tally), {"reason", reason});
  }
  for (std::size_t code = 0; code < bye_codes; ++code) {
    metrics.counter("bida_byes_total", "WebSockets that the server ended.",
                    total_of(meters, [code](const ThreadMeter& meter) -> const Tally& { return meter.byes_.at(code); }),
                    {"code", std::string(name_of(static_cast<protocol::ByeCode>(code)))});
  }
  for (std::size_t index = 0; index <= statuses.size(); ++index) {
    const auto pick = [index](const ThreadMeter& meter) -> const Tally& { return meter.responses_.at(index); };
    metrics.counter("bida_http_responses_total", "HTTP responses, but for WebSocket handshakes.",
                    total_of(meters, pick),
                    {"status", index < statuses.size() ? std::to_string(statuses.at(index)) : "other"});
  }
  std::vector<const Latencies*> deliveries;
  deliveries.reserve(meters.size());
  for (const ThreadMeter& meter : meters) deliveries.push_back(&meter.deliveries_);
  metrics.histogram("bida_delivery_latency_seconds", "From storing an event to a connected device's ack, sampled.",
                    deliveries);
}

}  // namespace bida::server
