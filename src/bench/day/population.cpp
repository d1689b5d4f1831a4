#include "bench/day/population.hpp"

#include <fmt/format.h>

namespace bida::bench {

std::size_t Population::contact(std::size_t user, Tie tie) const {
  if (tie == Tie::peer) return user ^ 1U;
  if (tie == Tie::opposite) return size_ - 1 - user;
  return (user + size_ / 2) % size_;
}

std::size_t Population::groups(Tie tie) const {
  return users_in_groups() / (tie == Tie::small_group ? small_group_members : large_group_members);
}

std::vector<std::size_t> Population::members(std::size_t user, Tie tie) const {
  if (!is_group(tie)) return {user, contact(user, tie)};
  // Members are taken at even distances, so that each group has active and quiet ones.
  const std::size_t distance = groups(tie);
  std::vector<std::size_t> members;
  for (std::size_t member = user % distance; member < users_in_groups(); member += distance) members.push_back(member);
  return members;
}

std::string Population::group_id(std::size_t user, Tie tie) const {
  return fmt::format("{}-{}-{}", target_.prefix, tie == Tie::small_group ? "small" : "large", user % groups(tie));
}

std::string Population::chat(std::size_t user, Tie tie) const {
  return is_group(tie) ? "group:" + group_id(user, tie) : "user:" + target_.name_of(contact(user, tie));
}

}  // namespace bida::bench
