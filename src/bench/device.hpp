#pragma once

#include <deque>
#include <utility>

#include "bench/bida_wire.hpp"
#include "bench/histogram.hpp"

namespace bida::bench {

/// A connection that sends requests of any type, and can time their answers.
class Device : private Observer, public BidaWire {
 public:
  Device(Loop& loop, Setup setup) : BidaWire(loop, std::move(setup), 0, *this) {}

  /// Sends a request, as request() does. The time from `due` to its answer is added to `waits`, if that is given.
  void ask(std::string_view fields, Histogram* waits = nullptr, Clock::time_point due = {});
  [[nodiscard]] std::size_t unanswered() const { return unanswered_.size(); }
  [[nodiscard]] bool welcomed() const { return welcomed_; }

 protected:
  virtual void handle_answer() {}
  virtual void handle_text(std::string_view /*text*/) {}

 private:
  struct Asked {
    Histogram* waits;
    Clock::time_point due;
  };

  void on_ready(std::size_t /*user*/) final { welcomed_ = true; }
  void on_confirmed(std::size_t user) final;
  void on_received(std::size_t /*user*/, std::string_view text) final { handle_text(text); }

  std::deque<Asked> unanswered_;
  bool welcomed_ = false;
};

/// The fields of a `send`. None of the arguments may need escaping.
std::string send_request(std::string_view chat, std::string_view text);
/// The fields of a request that an admin makes in a user's name.
std::string as_user(std::string_view user, std::string_view fields);
std::string create_group_request(std::string_view group, const std::vector<std::string>& members);

}  // namespace bida::bench
