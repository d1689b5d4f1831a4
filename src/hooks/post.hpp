#pragma once

// A call to the app's back end, as the logic sees it.

#include <cstdint>
#include <string>

namespace bida::hooks {

struct Post {
  std::uint64_t ticket = 0;  ///< comes back in its Outcome
  std::string id;            ///< the `webhook-id`
  std::string body;
};

struct Outcome {
  std::uint64_t ticket = 0;
  bool sent = false;  ///< false if there was no connection to send it on
  long status = 0;    ///< 0 if none came
  std::string body;
  std::string error;  ///< why the answer is missing or incomplete

  [[nodiscard]] bool accepted() const {
    constexpr long statuses_per_class = 100;
    return status / statuses_per_class == 2;
  }
  /// What went wrong, for the log. It holds no part of the URL or of either body.
  [[nodiscard]] std::string trouble() const { return error.empty() ? "HTTP status " + std::to_string(status) : error; }
};

}  // namespace bida::hooks
