#include "engine/turns.hpp"

#include <algorithm>
#include <utility>

#include "chat/access.hpp"

namespace bida::engine {

using namespace model;
using namespace std::chrono_literals;

namespace {

constexpr std::size_t writes_per_batch = 16384;
constexpr std::size_t writes_per_turn = 4096;
constexpr std::size_t turn_growth = 4;
constexpr double largest_share_of_time = 1.0 / 3;
/// A message passes two nodes of a cluster, and a busy user may write on both.
constexpr double largest_share_in_a_cluster = largest_share_of_time / 2;
/// A turn that has waited on a slow store says little about its user.
constexpr Duration longest_rest = 1s;
/// After two users have written one after the other, others count as writing for this long.
constexpr Duration contention_lasts = 1s;
constexpr std::size_t idle_lines_kept = 16384;

constexpr std::size_t slices = 4;
/// With fewer, a slice would not be worth the round trips of a transaction.
constexpr std::size_t writes_in_a_crowd = 768;

/// Both users of a direct chat come to the same one, on any node.
std::size_t slice_of_write(const protocol::Request& request, const std::string& user) {
  const std::string& actor = request.as.empty() ? user : request.as;
  const auto first_lock = [&](const auto& write) {
    if constexpr (requires { write.chat; }) {
      return chat::key_of(write.chat, actor);
    } else {
      return actor;
    }
  };
  return std::hash<std::string>()(std::visit(first_lock, std::get<protocol::Write>(request.action))) % slices;
}

/// A back end's HTTP request takes the turn of the user for whom it is made, so that it holds up no other.
const std::string& whose_turn(const Connection& connection) {
  const bool may_act = connection.caller.admin && !connection.device && connection.wants_to_write();
  const protocol::Request* write = may_act ? connection.calls.front().write() : nullptr;
  return write != nullptr && !write->as.empty() ? write->as : connection.caller.user;
}

}  // namespace

Turns::Turns(Connections& connections, std::uint64_t weight_per_turn, bool shared)
    : connections_(connections), weight_per_turn_(weight_per_turn), shared_(shared) {}

void Turns::add(Connection& connection) {
  if (std::exchange(connection.awaits_turn, true)) return;
  if (lines_.size() > forget_at_size_) {
    std::erase_if(lines_, [](const Entry& entry) { return !entry.second.is_out; });
    forget_at_size_ = idle_lines_kept + 2 * lines_.size();
  }
  Entry& entry = *lines_.try_emplace(whose_turn(connection)).first;
  entry.second.is_admin = connection.caller.admin;
  entry.second.connections.push_back(connection.id);
  if (!std::exchange(entry.second.is_out, true)) ready_.push_back(&entry);
}

bool Turns::holds_back(const Connection& connection) const {
  const auto found = lines_.find(whose_turn(connection));
  return found != lines_.end() && found->second.was_full;
}

bool Turns::prune(Line& line) {
  std::erase_if(line.connections, [&](ConnectionId id) {
    Connection* connection = connections_.find(id);
    if (connection != nullptr) connection->awaits_turn = connection->wants_to_write();
    return connection == nullptr || !connection->awaits_turn;
  });
  return !line.connections.empty();
}

void Turns::add_writes(Line& line, Batch& batch) {
  const std::size_t end = batch.writes.size() + line.most_writes;
  for (const ConnectionId id : line.connections) {
    Connection* connection = connections_.find(id);
    for (const Connection::WaitingCall& waiting : connection->calls) {
      if (batch.writes.size() == end) return;
      if (!waiting.needs_turn()) break;
      batch.writes.push_back({connection, &waiting});
      if (waiting.to_audit) break;
    }
  }
}

const Connection& Turns::first_connection(const Entry& entry) {
  return *connections_.find(entry.second.connections.front());
}

bool Turns::has_crowd() {
  std::size_t writes = 0;
  for (const Entry* entry : ready_) writes += std::min(first_connection(*entry).calls.size(), Line().most_writes);
  return writes >= writes_in_a_crowd;
}

// Large batches of two nodes nearly always share a chat, so the nodes would only take turns. Batches of different
// slices share far fewer, and while one node commits a slice the other can go on with the next.
std::size_t Turns::put_one_slice_first() {
  const auto is_in_slice = [&](const Entry* entry) {
    const protocol::Request* write = first_connection(*entry).calls.front().write();
    return write == nullptr || slice_of_write(*write, entry->first) == last_slice_;
  };
  for (;;) {
    last_slice_ = (last_slice_ + 1) % slices;
    const auto end = std::stable_partition(ready_.begin(), ready_.end(), is_in_slice);
    if (end != ready_.begin()) return static_cast<std::size_t>(end - ready_.begin());
  }
}

Batch Turns::take(Instant now) {
  for (; !resting_.empty() && resting_.begin()->first <= now; resting_.erase(resting_.begin())) {
    ready_.push_back(resting_.begin()->second);
    ready_.back()->second.was_full = false;
  }
  std::erase_if(ready_, [&](Entry* entry) {
    entry->second.is_out = prune(entry->second);
    return !entry->second.is_out;
  });
  std::size_t users = shared_ && has_crowd() ? put_one_slice_first() : ready_.size();
  Batch batch;
  batch.turns.reserve(users);
  batch.writes.reserve(std::min(users * Line().most_writes, writes_per_batch));
  for (; users > 0 && batch.writes.size() < writes_per_batch; --users, ready_.pop_front()) {
    auto& [user, line] = *ready_.front();
    const std::size_t begin = batch.writes.size();
    add_writes(line, batch);
    batch.turns.push_back({user, begin, batch.writes.size()});
  }
  return batch;
}

void Turns::note_writer(const std::string& user, Instant now) {
  if (user == last_writer_) return;
  if (!last_writer_.empty()) contended_until_ = now + contention_lasts;
  last_writer_ = user;
}

void Turns::end(const Batch& batch, store::Mark mark, Instant began) {
  std::uint64_t weight = 0;
  for (const Batch::Turn& turn : batch.turns) weight += turn.weight;
  std::vector<Entry*> not_reached;
  for (const Batch::Turn& turn : batch.turns) {
    Entry& entry = *lines_.find(turn.user);
    Line& line = entry.second;
    if (turn.decided == 0) {
      not_reached.push_back(&entry);
      continue;
    }
    note_writer(turn.user, began);
    // Its connections take turns at being first.
    std::rotate(line.connections.begin(), line.connections.begin() + 1, line.connections.end());
    const bool has_more = prune(line);
    line.was_full = turn.weight >= weight_per_turn_;
    if (line.was_full) {
      line.most_writes = turn.decided;
      unsynced_.push_back({&entry, mark, began, static_cast<double>(turn.weight) / static_cast<double>(weight)});
      continue;
    }
    if (turn.decided == line.most_writes) line.most_writes = std::min(turn_growth * turn.decided, writes_per_turn);
    line.is_out = has_more;
    if (has_more) ready_.push_back(&entry);
  }
  ready_.insert(ready_.begin(), not_reached.begin(), not_reached.end());
}

void Turns::note_durable(store::Mark mark, Instant now) {
  for (; !unsynced_.empty() && unsynced_.front().mark <= mark; unsynced_.pop_front()) {
    const FullTurn& turn = unsynced_.front();
    const bool others_write = now < contended_until_ || (shared_ && !turn.entry->second.is_admin);
    const double rest_per_time_taken =
        others_write ? turn.share / (shared_ ? largest_share_in_a_cluster : largest_share_of_time) - 1 : 0;
    const auto rest = std::chrono::duration_cast<Duration>((now - turn.began) * rest_per_time_taken);
    resting_.emplace(now + std::min(rest, longest_rest), turn.entry);
  }
}

Instant Turns::deadline() const {
  if (!ready_.empty()) return {};
  return resting_.empty() ? never : resting_.begin()->first;
}

void Turns::clear() {
  ready_.clear();
  unsynced_.clear();
  resting_.clear();
  lines_.clear();
}

}  // namespace bida::engine
