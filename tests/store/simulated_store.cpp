#include "store/simulated_store.hpp"

#include <array>

#include "store/contract.hpp"
#include "store/local/rocksdb/rocks_disk.hpp"

namespace bida::test {
namespace {

/// More than a new journal file has room for.
void commit_ballast(store::JournalStore& store) {
  store.commit(Commit().insert(chat::Body{store.next_number(), std::string(260 * protocol::kib, 'b')}));
}

}  // namespace

std::uint64_t chosen_seed() {
  return GTEST_FLAG_GET(random_seed);
}

SimulatedStore::SimulatedStore(const FolderImage& image, std::uint64_t checkpoint_bytes)
    : files_(image), options_{"0123456789abcdef", checkpoint_bytes} {}

store::JournalStore& SimulatedStore::store() {
  if (store_) return *store_;
  const auto note_damage = [this](const store::Damaged& damage) {
    const std::lock_guard lock(mutex_);
    damaged_files_.insert(damage.file());
  };
  disk_ = store::make_rocks_disk({
      .path = std::string(SimulatedFiles::path),
      .resident_codes = {chat::User::table.code, chat::Chat::table.code},
      .files = files_.file_system(),
      .compaction_retry_pause = std::chrono::milliseconds(50),
      .on_damage = note_damage,
      .on_compaction = [this](const std::optional<std::string>& trouble) { compaction_fails_ = trouble.has_value(); },
  });
  return store_.emplace(*disk_, options_);
}

void SimulatedStore::restart() {
  if (store_) store_->recover();
  store();
}

void SimulatedStore::stop() {
  store_.reset();
  disk_.reset();
}

std::set<std::string> SimulatedStore::damaged_files() const {
  const std::lock_guard lock(mutex_);
  return damaged_files_;
}

void History::commit(store::JournalStore& store, int commits) {
  for (; commits > 0; --commits) {
    states_.back().learn_numbers(store);
    const store::Changes changes = workload_.next(states_.back(), store);
    states_.back().expect_absent(changes);
    states_.emplace_back(states_.back()).apply(changes);
    ++begun_;
    store.commit(changes);
    ++confirmed_;
  }
}

std::string History::difference(store::Store& store, Bounds bounds) const {
  std::string without = states_.at(bounds.confirmed).difference(store);
  if (without.empty() || bounds.begun == bounds.confirmed) return without;
  const std::string with = states_.at(bounds.begun).difference(store);
  return with.empty() ? "" : "without the last commit, " + without + "; with it, " + with;
}

void History::settle(store::Store& store) {
  if (begun_ > confirmed_ && states_.at(confirmed_).difference(store).empty()) states_.pop_back();
  confirmed_ = begun_ = states_.size() - 1;
}

const std::vector<Phase>& life_of_a_store() {
  static const std::vector<Phase> phases = {
      {"creation", [](SimulatedStore& subject, History&) { subject.store(); }},
      {"commits", [](SimulatedStore& subject, History& history) { history.commit(subject.store(), 8); }},
      {"restart", [](SimulatedStore& subject, History&) { subject.restart(); }},
      {"growth",
       [](SimulatedStore& subject, History& history) {
         commit_ballast(subject.store());
         history.commit(subject.store(), 3);
       }},
      {"purge",
       [](SimulatedStore& subject, History& history) {
         subject.store().purge_erased();
         history.commit(subject.store(), 2);
         purge_fully(subject.store());
         history.commit(subject.store(), 2);
       }},
  };
  return phases;
}

std::string describe(Step step, const std::string& file_name) {
  constexpr std::array steps = {"create", "write", "sync", "sync the folder", "rename to", "link to", "remove"};
  std::string kind = file_name;
  std::erase_if(kind, [](char letter) { return letter == '-' || (letter >= '0' && letter <= '9'); });
  return steps.at(static_cast<std::size_t>(step)) + (kind.empty() ? "" : " " + kind);
}

}  // namespace bida::test
