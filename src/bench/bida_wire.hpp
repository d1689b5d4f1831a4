#pragma once

#include <cstdint>
#include <random>
#include <string>

#include "bench/wire.hpp"

namespace bida::bench {

/// Bida's protocol over WebSocket. It finds fields by searching instead of parsing, which is sound only because the
/// benchmark's own texts and names hold no quotes.
class BidaWire : public Wire, private Link {
 public:
  struct Setup {
    Endpoint endpoint;
    std::string token;
    std::string chat;
    bool random_ids = false;
    bool from_oldest = false;
  };

  BidaWire(Loop& loop, Setup setup, std::size_t user, Observer& observer);

  void send(std::string_view text) override;
  void keep_alive() override;
  /// Sends a write: `fields` and a new id. Its `ok` counts as a confirmation.
  void request(std::string_view fields);

 protected:
  /// Sees each `ok`, from after its `type` on.
  virtual void check_ok(std::string_view /*frame*/) {}

 private:
  std::size_t handle_input(std::string_view bytes) override;
  void fill_output(std::string& out) override;
  void handle_frame(std::string_view frame);
  void begin_frame(std::string_view start);
  void append_new_id();

  Setup setup_;
  std::size_t user_;
  Observer& observer_;
  std::mt19937_64 random_;
  std::string handshake_;  ///< until it is written
  bool upgraded_ = false;
  std::string frames_;  ///< the array to write next, without its closing bracket
  std::uint64_t pos_ = 0;
  std::uint64_t acked_pos_ = 0;
  std::uint64_t id_clock_ = 0;
};

/// The number after `"name":` in compact JSON.
std::uint64_t number_after(std::string_view json, std::string_view quoted_name);

}  // namespace bida::bench
