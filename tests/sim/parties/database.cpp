#include "parties/database.hpp"

#include <numeric>

#include "chat/tables.hpp"
#include "store/cache_over_source.hpp"

namespace bida::sim {
namespace {

/// Like PostgreSQL's view, it fetches only some of what a rehearsal has missed. So the rules run on every mix of rows
/// that are there and rows that only seem absent.
class RemoteCache final : public test::CacheOverSource {
 public:
  RemoteCache(World& world, store::Source& database) : CacheOverSource(database), world_(world) {}

 private:
  void fetch(std::vector<store::Read> reads, bool needed) override {
    if (!needed) world_.reach(Path::work_rehearsed);
    for (const store::Read& read : reads) {
      if (!needed && &read != reads.data() && world_.dice.chance(0.1)) continue;
      fetch_one(read);
    }
  }

  World& world_;
};

}  // namespace

store::JournalStore& Database::open() {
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

void DatabaseConnection::run(std::size_t count, const Work& work) {
  std::vector<std::size_t> indexes(count);
  std::iota(indexes.begin(), indexes.end(), 0);
  if (world_.plan.nodes == 1) {
    for (const std::size_t index : indexes) work(*this, index);
    return;
  }
  RemoteCache cache(world_, *this);
  cache.run(indexes, [&](std::size_t index) { work(cache, index); });
}

void DatabaseConnection::transact(const Decide& decide) {
  store::Changes changes;
  try {
    risk_damage(!met_damage_, [&] { run(1, [&](store::Source& source, std::size_t) { changes = decide(source); }); });
    std::size_t results = 0;
    changes.for_each(
        [&](const store::Change& change) { results += change.table == &chat::StoredResult::table ? 1 : 0; });
    if (results > 1 && world_.strikes(Fault::damaged_batch)) throw store::Damaged("", "a block is damaged");
  } catch (const store::Damaged&) {
    met_damage_ = true;
    throw;
  }
  if (!changes.empty()) commit(changes);
}

void DatabaseConnection::read(const store::Readings& readings) {
  risk_damage(readings.count > 1, [&] { run(readings.count, readings.run); });
}

// The disk alone says whether the commit happened.
void DatabaseConnection::commit(const store::Changes& changes) {
  const std::uint64_t commits_before = database_.disk().commits();
  const auto report = [&] {
    if (database_.disk().commits() > commits_before) on_durable_(changes);
  };
  try {
    call(&JournalStore::commit, changes);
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
