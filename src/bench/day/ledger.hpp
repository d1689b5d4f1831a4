#pragma once

#include <array>
#include <optional>

#include "bench/day/population.hpp"

namespace bida::bench {

/// Writes a run's texts, and checks that each member of a chat gets them once and in their sender's order, however
/// often that member comes and goes.
class Ledger {
 public:
  Ledger(const Population& population, std::size_t text_bytes);

  /// The text of the user's next message in that chat, which each member is now owed. It is valid until the next call.
  std::string_view write(std::size_t sender, Tie tie, Clock::time_point due);

  struct Arrival {
    std::size_t sender;
    Clock::time_point due;
  };
  /// Throws unless the user is owed this text next. Gives nothing for one of the fill or of an earlier run.
  std::optional<Arrival> check(std::size_t user, std::string_view text);

  void set_connected(std::size_t user, bool connected);
  [[nodiscard]] bool connected(std::size_t user) const { return accounts_[user].connected; }
  [[nodiscard]] std::uint64_t owed_to(std::size_t user) const { return accounts_[user].owed; }
  [[nodiscard]] std::uint64_t owed_to_connected() const { return owed_to_connected_; }

 private:
  /// One sender's messages in one chat, as a member has received them.
  struct Stream {
    std::uint64_t id;
    std::uint64_t next_number;
  };

  struct Account {
    std::vector<Stream> streams;
    std::array<std::uint32_t, ties> sent{};
    std::uint32_t owed = 0;
    bool connected = false;
  };

  const Population& population_;
  std::string run_tag_;  ///< starts each text
  std::size_t stamp_bytes_;
  std::vector<Account> accounts_;
  std::uint64_t owed_to_connected_ = 0;
  std::string text_;
};

}  // namespace bida::bench
