#include "parties/database.hpp"

namespace bida::sim {

store::Store& Database::open() {
  if (open_) return *store_;
  // Starting a new process and recovering in the old one must come to the same.
  if (store_ && world_.dice.chance(0.5)) {
    store_->recover();
  } else {
    store_.emplace(disk_, store::JournalStore::Options{.new_hash_key = std::string(request_hash_key),
                                                       .checkpoint_bytes = world_.plan.checkpoint_bytes});
  }
  open_ = true;
  return *store_;
}

void Database::lose() {
  open_ = false;
  ++losses_;
}

void Database::roll_back() {
  if (!backup_) backup_.emplace();
  disk_.contents = backup_->first;
  oracle_.go_back_to(backup_->second);
  lose();
}

void DatabaseConnection::risk_damage(bool may, const std::function<void()>& work) {
  if (may && world_.strikes(Fault::damaged_read)) calls_until_damage_ = world_.dice.between(1, 12);
  try {
    work();
  } catch (...) {
    calls_until_damage_ = 0;
    throw;
  }
  calls_until_damage_ = 0;
}

model::Changes DatabaseConnection::transact(const model::Touches& touches, const Decide& decide) {
  try {
    return Store::transact(touches, [&](model::Source& source) {
      model::Changes changes;
      risk_damage(!met_damage_, [&] { changes = decide(source); });
      if (changes.verdicts.size() > 1 && world_.strikes(Fault::damaged_batch)) {
        throw store::Damaged("", "a block is damaged");
      }
      return changes;
    });
  } catch (const store::Damaged&) {
    met_damage_ = true;
    throw;
  }
}

void DatabaseConnection::read(std::size_t count, const WantOf& want_of, const Reading& reading) {
  risk_damage(count > 1, [&] { Store::read(count, want_of, reading); });
}

// The disk alone says whether the commit happened.
void DatabaseConnection::commit(const model::Changes& changes) {
  const std::uint64_t commits_before = database_.disk().commits();
  const auto report = [&] {
    if (database_.disk().commits() > commits_before) on_durable_(changes);
  };
  try {
    call(&Store::commit, changes);
  } catch (...) {
    report();
    throw;
  }
  report();
}

void DatabaseConnection::recover() {
  losses_ = database_.losses();
  check();
  world_.reach(Path::store_recovered);
}

}  // namespace bida::sim
