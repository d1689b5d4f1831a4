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
  store::Store& open();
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
class DatabaseConnection final : public store::Store {
 public:
  using OnDurable = std::function<void(const model::Changes&)>;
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
  model::Changes transact(const model::Touches& touches, const Decide& decide) override;
  void read(std::size_t count, const WantOf& want_of, const Reading& reading) override;
  void commit(const model::Changes& changes) override;
  void recover() override;
  void check() override { call(&Store::check); }
  bool purge_erased() override { return call(&Store::purge_erased); }

  model::User user(Text id) override { return call(&Store::user, id); }
  std::vector<std::pair<std::string, model::User>> users(Text after, std::size_t limit) override {
    return call(&Store::users, after, limit);
  }
  std::vector<model::Event> events(Text user, std::uint64_t after_pos, std::size_t limit) override {
    return call(&Store::events, user, after_pos, limit);
  }
  Text body(model::BodyId id) override { return call(&Store::body, id); }
  std::optional<model::Verdict> verdict(Text user, Text id) override { return call(&Store::verdict, user, id); }
  std::optional<model::Chat> chat(const model::ChatKey& key) override { return call(&Store::chat, key); }
  model::GroupProfile profile(const model::ChatKey& key) override { return call(&Store::profile, key); }
  std::optional<model::Member> member(const model::ChatKey& key, Text user) override {
    return call(&Store::member, key, user);
  }
  std::vector<model::Member> members(const model::ChatKey& key) override { return call(&Store::members, key); }
  std::vector<model::Message> messages(std::uint64_t chat, std::uint64_t first_seq, std::uint64_t last_seq) override {
    return call(&Store::messages, chat, first_seq, last_seq);
  }
  std::vector<model::ChatKey> recent_chats(Text user, std::uint64_t before_pos, std::size_t limit) override {
    return call(&Store::recent_chats, user, before_pos, limit);
  }
  std::vector<model::ChatKey> linked_chats(Text user, Text prefix, std::size_t limit) override {
    return call(&Store::linked_chats, user, prefix, limit);
  }
  bool blocks(Text blocker, Text user) override { return call(&Store::blocks, blocker, user); }
  std::vector<std::string> blocked_users(Text blocker) override { return call(&Store::blocked_users, blocker); }
  std::optional<model::Deletion> deletion() override { return call(&Store::deletion); }
  std::uint64_t next_number() override { return call(&Store::next_number); }
  Text hash_key() override { return call(&Store::hash_key); }

 private:
  /// Runs `work`, in which a read may meet damage if `may` is set.
  void risk_damage(bool may, const std::function<void()>& work);

  template <class Method, class... Arguments>
  std::invoke_result_t<Method, Store&, const Arguments&...> call(Method method, const Arguments&... arguments) {
    if (calls_until_damage_ > 0 && --calls_until_damage_ == 0) throw store::Damaged("", "a block is damaged");
    const bool connected = losses_ == database_.losses();
    try {
      if (!connected) throw store::Failure("the connection to the database was lost");
      return std::invoke(method, database_.open(), arguments...);
    } catch (...) {
      failed_ = true;
      if (connected) database_.lose();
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
