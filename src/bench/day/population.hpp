#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bench/workloads.hpp"

namespace bida::bench {

/// The chats that one user can have.
enum class Tie : std::uint8_t {
  peer,         ///< a direct chat with someone who is about as active
  opposite,     ///< one that joins the most active user to the least active, and so on inwards
  stranger,     ///< one that the fill leaves empty
  small_group,  ///< has receipts
  large_group,
};
inline constexpr std::size_t ties = 5;

/// Who shares which chat. Users are numbered from the most active down. All of it follows from their numbers, so that
/// a run needs no record of the fill.
class Population {
 public:
  static constexpr std::size_t small_group_members = 10;
  static constexpr std::size_t large_group_members = 100;

  Population(const Target& target, std::size_t size) : target_(target), size_(size) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  /// The users below this number are in one group of each size, and the others in none.
  [[nodiscard]] std::size_t users_in_groups() const { return size_ / 10; }
  /// The members of that chat of the user's, who is one of them.
  [[nodiscard]] std::vector<std::size_t> members(std::size_t user, Tie tie) const;
  /// The chat as that user names it.
  [[nodiscard]] std::string chat(std::size_t user, Tie tie) const;
  /// Users 0 to this number less one are each in another group of that kind.
  [[nodiscard]] std::size_t groups(Tie tie) const;
  [[nodiscard]] std::string group_id(std::size_t user, Tie tie) const;

  static bool is_group(Tie tie) { return tie == Tie::small_group || tie == Tie::large_group; }

 private:
  [[nodiscard]] std::size_t contact(std::size_t user, Tie tie) const;

  const Target& target_;
  std::size_t size_;
};

}  // namespace bida::bench
