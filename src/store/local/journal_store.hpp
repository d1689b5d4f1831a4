#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "protocol/limits.hpp"
#include "store/local/bodies.hpp"
#include "store/local/disk.hpp"
#include "store/local/hook_queues.hpp"
#include "store/local/index.hpp"
#include "store/store.hpp"

namespace bida::store {

/// The store of a single machine. A commit is one record in a journal; tables follow at checkpoints, in the
/// background. docs/storage.md describes the layout.
class JournalStore final : public Store {
 public:
  static constexpr std::uint64_t format_version = 2;

  struct Options {
    /// 16 random bytes. A store that is made now keeps them as its hash key.
    std::string new_hash_key;
    /// Twice this bounds the journal: on the disk, in memory, and as work for a start.
    std::uint64_t checkpoint_bytes = 32 * protocol::mib;
  };

  /// Opens the disk. Throws Failure if it is damaged or of a newer format.
  JournalStore(Disk& disk, Options options);

  void commit(const model::Changes& changes) override;
  void recover() override;
  bool purge_erased() override;
  std::optional<std::string> pass_damaged_users(std::string_view after) override;
  /// Starts bringing the tables up to the last commit.
  void start_checkpoint(OldJournal old_journal = OldJournal::left);
  HookQueues& hooks() { return hooks_; }

  model::User user(std::string_view id) override;
  std::vector<std::pair<std::string, model::User>> users(std::string_view after, std::size_t limit) override;
  std::vector<model::Event> events(std::string_view user, std::uint64_t after_pos, std::size_t limit) override;
  void each_event(std::string_view user, std::uint64_t after_pos, std::size_t limit,
                  const EventVisitor& visit) override;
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
  /// One pass over the runs of bodies in which some were erased.
  struct PurgeRound {
    std::uint64_t last_number = 0;     ///< it covers the erasures whose marks are at most this
    std::optional<std::uint64_t> run;  ///< nothing while its checkpoint is under way
  };

  void begin_new_store();
  void replay_journal();
  void load_meta_rows();
  std::uint64_t stored_number(std::string_view name);
  std::optional<std::uint64_t> first_erased_run(std::uint64_t from);
  void edit_messages(Edits& edits, const model::Changes& changes);
  void mark_erased(Edits& edits, const model::Changes& changes);
  void unmark_erased(std::uint64_t run);
  void write(Edits& edits);
  void update_hints(const model::Changes& changes);

  Disk& disk_;
  Options options_;
  Index index_;
  HookQueues hooks_{index_};
  Edits edits_;
  Bodies bodies_{index_};
  std::string hash_key_;
  std::uint64_t last_number_ = 0;
  std::uint64_t next_record_ = 0;
  std::optional<PurgeRound> purging_;

  // An erased row stays for a while as a tombstone. Each step of a deletion asks for the first job and the first links,
  // and without these two it would walk over all that the earlier steps have erased.
  std::optional<std::map<std::string, model::Deletion>> deletions_;  ///< all of them, once one was asked for
  model::Changes::Pair lowest_link_;  ///< (user, chat): that user has no link to a lower chat
};

}  // namespace bida::store
