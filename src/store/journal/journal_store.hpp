#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "protocol/limits.hpp"
#include "store/journal/bodies.hpp"
#include "store/journal/disk.hpp"
#include "store/journal/hook_queues.hpp"
#include "store/journal/index.hpp"
#include "store/store.hpp"

namespace bida::store {

/// The store of a single machine. A commit writes its bodies and one journal record, all under sequential keys; the
/// index follows at checkpoints. docs/storage.md describes the layout.
class JournalStore final : public Store {
 public:
  static constexpr std::uint64_t format_version = 1;

  struct Options {
    /// 16 random bytes. A store that is made now keeps them as its hash key.
    std::string new_hash_key;
    /// Bounds the index's memory, the pause of a checkpoint, and the journal that a start has to read.
    std::uint64_t checkpoint_bytes = 8 * protocol::mib;
    std::size_t recent_body_bytes = 8 * protocol::mib;
  };

  /// Opens the disk. Throws Failure if it is damaged or of a newer format.
  JournalStore(Disk& disk, Options options);

  void commit(const model::Changes& changes) override;
  void recover() override;
  bool purge_erased() override;
  HookQueues& hooks() { return hooks_; }

  model::User user(std::string_view id) override;
  std::vector<std::pair<std::string, model::User>> users(std::string_view after, std::size_t limit) override;
  std::vector<model::Event> events(std::string_view user, std::uint64_t after_pos, std::size_t limit) override;
  std::string_view body(model::BodyId id) override;
  std::optional<model::Verdict> verdict(std::string_view user, std::string_view id) override;
  std::optional<model::Chat> chat(const model::ChatKey& chat_key) override;
  model::GroupProfile profile(const model::ChatKey& chat_key) override;
  std::optional<model::Member> member(const model::ChatKey& chat_key, std::string_view user) override;
  std::vector<model::Member> members(const model::ChatKey& chat_key) override;
  std::vector<model::Message> messages(std::uint64_t chat_number, std::uint64_t first_seq,
                                       std::uint64_t last_seq) override;
  std::vector<model::ChatKey> recent_chats(std::string_view user, std::uint64_t before_pos, std::size_t limit) override;
  std::vector<model::ChatKey> linked_chats(std::string_view user, std::string_view prefix, std::size_t limit) override;
  bool blocks(std::string_view blocker, std::string_view user) override;
  std::vector<std::string> blocked_users(std::string_view blocker) override;
  std::optional<model::Deletion> deletion() override;
  std::uint64_t next_number() override { return ++last_number_; }
  std::string_view hash_key() override { return hash_key_; }

 private:
  /// A run of bodies among which some were erased, and the mark that its latest erasure left.
  struct ErasedRun {
    std::uint64_t run = 0;
    std::string mark;
  };

  void check_format();
  void replay_journal();
  void edit_messages(Edits& edits, const model::Changes& changes);
  void mark_erased(Edits& edits, const model::Changes& changes);
  /// Commits `edits`, whatever else is staged, and a checkpoint if one is due.
  void write(Edits& edits);

  Disk& disk_;
  Options options_;
  Index index_;
  HookQueues hooks_{index_};
  Edits edits_;
  Bodies bodies_;
  std::string hash_key_;
  std::uint64_t last_number_ = 0;
  std::uint64_t journal_records_ = 0;
  std::optional<ErasedRun> purging_;
};

}  // namespace bida::store
