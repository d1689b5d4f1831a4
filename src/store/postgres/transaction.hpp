#pragma once

#include "store/postgres/snapshot.hpp"
#include "store/postgres/view.hpp"

namespace bida::store::postgres {

/// One attempt at a batch. It locks each chat and user before reading it. A chat's lock covers its members, profile and
/// messages; a user's covers their inbox, request ids and blocks.
///
/// Locks go in one order, chats before users and each sorted, so batches cannot deadlock. One that turns out to be
/// needed out of that order is waited for only briefly; the Conflict then leads to an attempt that takes it in order.
class Transaction final : public View {
 public:
  /// `found` collects what was needed beyond the forecast, from one attempt to the next.
  Transaction(Connection& connection, Common& common, model::Touches& found)
      : View(connection, common), found_(found) {}

  /// Locks and reads what is touched or was found.
  void load(const model::Touches& touches);
  /// One round trip.
  void commit(const model::Changes& changes);
  Horizon roll_back();

  std::vector<model::ChatKey> linked_chats(std::string_view user, std::string_view prefix, std::size_t limit) override;
  /// Nothing while another node is at it: two deletions may share a chat, so they go one at a time.
  std::optional<model::Deletion> deletion() override;

 private:
  /// The locks on one table's rows. A row that is not there is inserted to be locked, and removed again if unused.
  struct Locks {
    std::string highest;
    Names inserted;
  };

  Connection& database() override;
  void fetch_users(const Names& ids) override;
  void fetch_chats(const std::vector<model::Touches::OfChat>& chats) override;
  void lock(const std::string& sql, const Names& keys, Locks& locks);
  void wait_only_briefly();

  model::Touches& found_;
  Locks user_locks_;
  Locks chat_locks_;
  bool begun_ = false;
  bool loaded_ = false;
};

}  // namespace bida::store::postgres
