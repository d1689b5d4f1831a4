#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/changes.hpp"
#include "model/source.hpp"

namespace bida::test {

/// What a store must hold after a run of commits, kept in the plainest way.
class ModelStore {
 public:
  void apply(const model::Changes& changes);
  /// Makes difference() look for what `changes` would have added, too.
  void expect_absent(const model::Changes& changes);
  /// Makes every kind of read, and describes the first that is wrong. Empty if none is.
  [[nodiscard]] std::string difference(model::Source& actual) const;

  using Pair = model::Changes::Pair;

  std::map<std::string, model::User> users;
  std::map<std::string, std::map<std::uint64_t, model::Event>> inboxes;
  std::map<model::ChatKey, std::optional<model::Chat>> chats;
  std::map<model::ChatKey, model::GroupProfile> profiles;
  std::map<model::ChatKey, std::map<std::string, model::Member>> members;
  std::map<std::uint64_t, std::map<std::uint64_t, model::Message>> messages;  ///< by chat number, then seq
  std::map<model::BodyId, std::string> bodies;
  std::map<Pair, std::optional<model::Verdict>> verdicts;
  std::map<std::string, std::set<model::ChatKey>> links;
  std::map<std::string, std::set<std::string>> blocks;
  std::map<std::string, model::Deletion> deletions;

 private:
  void compare_users(model::Source& actual) const;
  void compare_inbox(model::Source& actual, const std::string& user) const;
  void compare_lists(model::Source& actual, const std::string& user) const;
  void compare_chat(model::Source& actual, const model::ChatKey& key) const;
  void compare_messages(model::Source& actual, std::uint64_t chat_number) const;

  std::set<std::string> user_ids_ = {"never seen"};
};

}  // namespace bida::test
