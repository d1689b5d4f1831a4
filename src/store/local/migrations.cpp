// Upgrading a data folder that an older release has written.
//
// An upgrade is a series of numbered steps, each of which goes through the rows under one prefix. It does so in
// ordinary commits, and each of them also stores how far it has come. So after a kill or a power cut it goes on from
// there, and it needs no more memory than a running server does. A step spells out the keys as they were at its time,
// and uses no table's declaration, since those go on changing.

#include <algorithm>
#include <array>
#include <chrono>
#include <vector>

#include "store/local/journal_store.hpp"

namespace bida::store {
namespace {

constexpr std::chrono::seconds upgrade_log_period(5);

struct UpgradeCommit {
  Index& index;
  Queues& queues;
  Edits& edits;
};

/// Version 1 had a byte for the queue, where every other owner has eight and a NUL.
void move_webhook(const UpgradeCommit& commit, const std::string& key, std::string_view value) {
  Decoder in(key);
  in.take(1);
  const std::string prefix = 'q' + ordered(in.varint()) + '\0';
  commit.edits.erase(key);
  commit.edits.insert(protocol::joined(prefix, in.rest()), value);
  commit.queues.count_insert(prefix);
}

void pack_direct_chat(const UpgradeCommit& commit, const std::string& key, std::string_view value) {
  const std::string members = 'm' + key.substr(1) + '\0';
  std::vector<std::pair<std::string, std::string>> rows;
  commit.index.scan(members, "", [&](std::string_view user, std::string_view member) {
    rows.emplace_back(user, member);
    return true;
  });
  Pack pack{value};
  for (const auto& [user, member] : rows) {
    pack.rows.push_back({'m', user, member});
    commit.edits.erase(members + user);
  }
  protocol::Buffer packed;
  pack.write_to(packed);
  commit.edits.put(key, packed.view());
}

struct UpgradeStep {
  std::uint64_t version;  ///< the one that it leads to
  std::string_view about;
  std::string_view prefix;
  /// If it throws Damaged, it has made no edit, and the row stays as it was.
  void (*upgrade_row)(const UpgradeCommit&, const std::string& key, std::string_view value);
};

/// A step's number is its place here. Add at the end, and never change one that was released. A release that only adds
/// tables or fields raises JournalStore::format_version, and needs no step.
constexpr auto upgrade_steps = std::to_array<UpgradeStep>({
    {2, "moving the webhooks that wait", "w", move_webhook},
    {2, "packing each direct chat with its members", "cusers:", pack_direct_chat},
});

/// The value of the row `upgrade_key`: the step under way, and the lowest of its keys that is not done, after the
/// prefix.
std::string upgrade_position(std::size_t step, std::string_view from) {
  return step < upgrade_steps.size() ? protocol::joined(ordered(step), from) : "";
}

}  // namespace

std::string JournalStore::upgrade_from(std::uint64_t version) {
  const auto* first = std::ranges::upper_bound(upgrade_steps, version, {}, &UpgradeStep::version);
  return upgrade_position(static_cast<std::size_t>(first - upgrade_steps.begin()), "");
}

void JournalStore::finish_upgrade() {
  std::string position(index_.get(upgrade_key).value_or(""));
  std::uint64_t rows_done = 0;
  auto log_due = std::chrono::steady_clock::now() + upgrade_log_period;
  while (!position.empty()) {
    Decoder in(position);
    const std::uint64_t number = in.ordered();
    if (number >= upgrade_steps.size()) fail_damaged("its upgrade is at a step that does not exist");
    const UpgradeStep& step = upgrade_steps.at(number);
    const auto log = [&](const std::string& news) {
      if (!options_.log_upgrade) return;
      options_.log_upgrade("upgrading the data to format version " + std::to_string(step.version) + ", step " +
                           std::to_string(number + 1) + " of " + std::to_string(upgrade_steps.size()) + " (" +
                           std::string(step.about) + "): " + news);
    };
    const std::string_view from = in.rest();
    if (rows_done == 0) log(from.empty() ? "starting" : "going on from where it was interrupted");

    std::vector<std::pair<std::string, std::string>> rows;
    const auto collect = [&](std::string_view item, std::string_view value) {
      rows.emplace_back(item, value);
      return rows.size() < options_.rows_per_upgrade_step;
    };
    index_.scan(step.prefix, from, collect, AtDamage::pass_over);
    edits_.clear();
    for (const auto& [item, value] : rows) {
      try {
        step.upgrade_row({index_, queues_, edits_}, protocol::joined(step.prefix, item), value);
      } catch (const Damaged& damage) {
        disk_.note_damage(damage);
      }
    }
    const bool is_last = rows.size() < options_.rows_per_upgrade_step;
    position = is_last ? upgrade_position(number + 1, "") : upgrade_position(number, rows.back().first + '\0');
    queues_.finish(edits_);
    edits_.put(upgrade_key, position);
    write(edits_);

    rows_done += rows.size();
    if (is_last || std::chrono::steady_clock::now() >= log_due) {
      log(std::to_string(rows_done) + (is_last ? " rows, done" : " rows so far"));
      log_due = std::chrono::steady_clock::now() + upgrade_log_period;
    }
    if (is_last) rows_done = 0;
  }
}

}  // namespace bida::store
