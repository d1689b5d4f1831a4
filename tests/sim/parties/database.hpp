#pragma once

#include "oracle/oracle.hpp"
#include "parties/memory_disk.hpp"
#include "store/local/journal_store.hpp"

namespace bida::sim {

/// The real JournalStore on a MemoryDisk, which the nodes share as a cluster shares its database.
class Database {
 public:
  Database(World& world, Oracle& oracle) : world_(world), oracle_(oracle), disk_(world) {}

  MemoryDisk& disk() { return disk_; }
  /// Opens it if it is not open. Throws store::Failure or Crash.
  store::JournalStore& open();
  /// Forgets all that is not on the disk, and breaks every node's connection to it.
  void lose();
  /// Grows with each lose().
  [[nodiscard]] std::uint64_t losses() const { return losses_; }

  void back_up() { backup_.emplace(disk_.contents, oracle_.present()); }
  /// To the last backup, or to nothing.
  void roll_back();

 private:
  World& world_;
  Oracle& oracle_;
  MemoryDisk disk_;
  std::optional<store::JournalStore> store_;
  bool open_ = false;
  std::uint64_t losses_ = 0;
  std::optional<std::pair<MemoryDisk::Contents, Reference>> backup_;
};

/// One engine's connection to the Database. Whoever caused a loss, the next call fails, and so on until recover().
class DatabaseConnection final : public store::Store, private store::Source {
 public:
  using OnDurable = std::function<void(const store::Changes&)>;
  using Text = std::string_view;

  DatabaseConnection(World& world, Database& database, OnDurable on_durable)
      : world_(world), database_(database), on_durable_(std::move(on_durable)), losses_(database.losses()) {}

  /// Whether a transact() has met damage since the last take_failed().
  [[nodiscard]] bool met_damage() const { return met_damage_; }
  /// Whether a call has failed since the last time that this was asked.
  bool take_failed() {
    met_damage_ = false;
    return std::exchange(failed_, false);
  }

  // These two meet damage that is gone when the engine tries again, and never so often that it would give a request
  // up. So every answer must still be the right one, whatever the engine has thrown away and repeated.
  void transact(const Decide& decide) override;
  void read(const store::Readings& readings) override;
  void recover() override;
  void check() override { call(&JournalStore::check); }
  bool purge_erased() override { return call(&JournalStore::purge_erased); }
  std::uint64_t queue_length(const store::Table& queue, Text owner) override {
    return call(&JournalStore::queue_length, queue, owner);
  }

 private:
  using JournalStore = store::JournalStore;
  using Work = std::function<void(store::Source&, std::size_t index)>;

  std::optional<Text> get(const store::Table& table, Text owner, Text item) override {
    return call(&JournalStore::get, table, owner, item);
  }
  void scan(const store::Table& table, const store::Range& range, const store::Visitor& visit) override {
    call(&JournalStore::scan, table, range, visit);
  }
  std::uint64_t next_number() override { return call(&JournalStore::next_number); }
  Text hash_key() override { return call(&JournalStore::hash_key); }

  /// In a cluster the work is rehearsed, as it is on PostgreSQL.
  void run(std::size_t count, const Work& work);
  void commit(const store::Changes& changes);
  /// Runs `work`, in which a read may meet damage if `may` is set.
  void risk_damage(bool may, const std::function<void()>& work);

  template <class Method, class... Arguments>
  std::invoke_result_t<Method, JournalStore&, const Arguments&...> call(Method method, const Arguments&... arguments) {
    if (calls_until_damage_ > 0 && --calls_until_damage_ == 0) throw store::Damaged("", "a block is damaged");
    const bool connected = losses_ == database_.losses();
    try {
      if (!connected) throw store::Failure("the connection to the database was lost");
      return std::invoke(method, database_.open(), arguments...);
    } catch (const store::Damaged&) {
      // It comes from a call within this one.
      throw;
    } catch (...) {
      failed_ = true;
      if (connected && losses_ == database_.losses()) database_.lose();
      throw;
    }
  }

  World& world_;
  Database& database_;
  OnDurable on_durable_;
  std::uint64_t losses_;
  bool failed_ = false;
  bool met_damage_ = false;
  std::int64_t calls_until_damage_ = 0;  ///< 0 if none is to come
};

}  // namespace bida::sim
