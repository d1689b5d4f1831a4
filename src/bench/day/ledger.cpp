#include "bench/day/ledger.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "bench/checker.hpp"

namespace bida::bench {

Ledger::Ledger(const Population& population, std::size_t text_bytes)
    : population_(population),
      run_tag_(fmt::format("r{:08x}", std::random_device()())),
      stamp_bytes_(text_bytes - run_tag_.size()),
      accounts_(population.size()) {}

std::string_view Ledger::write(std::size_t sender, Tie tie, Clock::time_point due) {
  for (const std::size_t member : population_.members(sender, tie)) {
    ++accounts_[member].owed;
    if (accounts_[member].connected) ++owed_to_connected_;
  }
  const auto tie_index = static_cast<std::size_t>(tie);
  Stamp{sender * ties + tie_index, accounts_[sender].sent.at(tie_index)++, due}.write(text_, stamp_bytes_);
  return text_.insert(0, run_tag_);
}

std::optional<Ledger::Arrival> Ledger::check(std::size_t user, std::string_view text) {
  if (!text.starts_with(run_tag_)) return std::nullopt;
  const Stamp stamp = Stamp::read(text.substr(run_tag_.size()), stamp_bytes_);
  const std::size_t sender = stamp.sender / ties;
  Account& account = accounts_[user];
  auto stream = std::ranges::find(account.streams, stamp.sender, &Stream::id);
  if (stream == account.streams.end()) {
    const std::vector<std::size_t> members = population_.members(sender, static_cast<Tie>(stamp.sender % ties));
    if (std::ranges::count(members, user) == 0) throw std::runtime_error("a message reached a user outside its chat");
    stream = account.streams.insert(stream, {stamp.sender, 0});
  }
  check_next(stream->next_number, stamp);
  --account.owed;
  --owed_to_connected_;
  return Arrival{sender, stamp.due};
}

void Ledger::set_connected(std::size_t user, bool connected) {
  Account& account = accounts_[user];
  account.connected = connected;
  if (connected) {
    owed_to_connected_ += account.owed;
  } else {
    owed_to_connected_ -= account.owed;
  }
}

}  // namespace bida::bench
