#pragma once

#include <atomic>

#include "jobs/job.hpp"
#include "search/chat_update.hpp"

namespace bida::search {

/// Written by the indexer, and read by any thread.
struct IndexerFigures {
  std::atomic<std::uint64_t> oldest_chore_at = 0;  ///< of those that it has taken and not done; 0 if there are none
  std::atomic<std::uint64_t> messages = 0;
  std::atomic<bool> is_building = false;
};

/// Keeps an index up to date. In each **round** it takes some chores, and while it is building also the next chats in
/// the order of their keys. It brings all of those chats up to date, and only then takes the chores off their queue. A
/// chat with very many new messages gets a new chore instead, so that the others need not wait for it.
///
/// It waits for disks or a network, so it needs a thread of its own. After a store::Failure, make a new one.
class Indexer final : public jobs::Job {
 public:
  struct Means {
    ReadStore read_store;
    /// Runs work that holds nothing for which chat could wait, and may do so slowly.
    std::function<void(const std::function<void()>&)> at_leisure;
    std::function<void(std::string_view line)> log;
    std::function<bool()> has_room;  ///< on the disk; without, the index stays as it is
    model::Duration purge_period;
    /// False has it remove the index, and throw chores away.
    bool is_on = true;
  };

  Indexer(Index& index, Means means, IndexerFigures& figures)
      : Job(1), index_(index), means_(std::move(means)), figures_(figures) {}

  [[nodiscard]] model::Instant due() const override { return due_; }
  void step(jobs::Workspace& workspace, model::Now now) override;

 private:
  /// False if it has met damage in the index.
  bool use_index(const std::function<void()>& work);
  [[nodiscard]] chat::SearchMark read_mark() const;
  /// Unlike any that the store or a copy of it has had.
  [[nodiscard]] std::uint64_t new_mark(model::Now now) const;
  /// False if there is no index that fits the store.
  bool load_progress();
  bool renew_marks(jobs::Workspace& workspace, model::Now now);
  void start_building(jobs::Workspace& workspace, model::Now now);
  void discard_chores(jobs::Workspace& workspace, model::Now now);
  void take_chores(jobs::Workspace& workspace);
  void take_next_chats(jobs::Workspace& workspace);
  bool update_chats();
  /// Whether the round has lasted long, and all that is left of it is the new messages of a few chats.
  [[nodiscard]] bool may_put_off_rest() const;
  void end_round(jobs::Workspace& workspace, model::Now now);
  /// Takes the chores that it has taken off their queue, and adds one for the tasks that are left.
  void commit(jobs::Workspace& workspace, model::Now now, std::uint64_t mark);

  Index& index_;
  Means means_;
  IndexerFigures& figures_;
  model::Instant due_;
  model::Instant purge_due_;
  bool has_claim_ = false;
  bool has_announced_ = false;  ///< that it is building
  std::optional<chat::SearchMark> store_mark_;
  bool has_renewed_marks_ = false;
  Progress progress_;

  // The round that is under way.
  std::vector<std::uint64_t> chores_;
  bool has_more_chores_ = false;
  std::optional<chat::ChatKey> will_be_built_to_;
  bool has_taken_last_chat_ = false;
  ChatTasks tasks_;
  chat::ChatKey last_served_;
  std::size_t steps_ = 0;
};

}  // namespace bida::search
