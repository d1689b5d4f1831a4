#pragma once

#include <atomic>
#include <mutex>

#include "server/metrics/metrics.hpp"
#include "server/server.hpp"
#include "tls/context.hpp"

namespace bida::server {

/// The certificate and key that new connections are shown. Those that are open keep theirs. Any thread may use it.
class Certificate {
 public:
  /// Throws one clear line if the files cannot be used.
  explicit Certificate(TlsFiles files);

  [[nodiscard]] tls::Context context() const { return identity().context; }
  /// Reads the files again. If they cannot be used, or have expired, it keeps what it has. Either way it logs.
  void reload();
  void log_expiry() const;
  void show(Metrics& metrics) const;

 private:
  [[nodiscard]] tls::Identity identity() const;

  TlsFiles files_;
  mutable std::mutex mutex_;
  tls::Identity identity_;
  std::atomic<std::uint64_t> failed_reloads_ = 0;
};

}  // namespace bida::server
