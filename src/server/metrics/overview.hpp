#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "chat/staff/tables.hpp"
#include "server/address.hpp"
#include "server/metrics/metrics.hpp"

namespace bida::server {

/// Gives the metrics to `overview`. The engine may ask at any time, but they can be read only while all of their owners
/// are there.
class OverviewSource {
 public:
  void begin(const Metrics& metrics, const Address& address);
  void end();

  /// Any thread may call it.
  std::optional<chat::NodeFigures> figures();

 private:
  std::mutex mutex_;
  const Metrics* metrics_ = nullptr;
  std::string node_;
};

}  // namespace bida::server
