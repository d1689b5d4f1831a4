#include "server/metrics/overview.hpp"

#include <boost/asio/ip/host_name.hpp>
#include <sstream>

#include "protocol/json.hpp"
#include "server/clock.hpp"

namespace bida::server {
namespace {

/// Each line of Prometheus's text that is no comment has a series, a space and its value.
std::string json_of_scrape(const std::string& scrape) {
  std::string json = "{";
  std::istringstream lines(scrape);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t space = line.rfind(' ');
    if (line.starts_with('#') || !protocol::Json::parse(line.substr(space + 1))) continue;
    if (json.size() > 1) json += ',';
    protocol::append_quoted(json, std::string_view(line).substr(0, space));
    json.append(":").append(line, space + 1);
  }
  return json + "}";
}

}  // namespace

void OverviewSource::begin(const Metrics& metrics, const Address& address) {
  const std::lock_guard lock(mutex_);
  metrics_ = &metrics;
  node_ = boost::asio::ip::host_name() + ":" + std::to_string(address.port);
}

void OverviewSource::end() {
  const std::lock_guard lock(mutex_);
  metrics_ = nullptr;
}

std::optional<chat::NodeFigures> OverviewSource::figures() {
  const std::lock_guard lock(mutex_);
  if (metrics_ == nullptr) return std::nullopt;
  return chat::NodeFigures{node_, read_clock().unix_ms, json_of_scrape(metrics_->scrape())};
}

}  // namespace bida::server
