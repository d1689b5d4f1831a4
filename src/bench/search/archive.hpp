#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "bench/search/corpus.hpp"
#include "bench/workloads.hpp"

namespace bida::bench {

/// The chats and messages that the `search` workload searches. They follow from the plan and the corpus alone, so a
/// run that finds them stored already knows what each user must find.
///
/// The target's first SearchPlan::users are ordinary: each has 14 direct chats and 6 groups of 6. The first
/// SearchPlan::group_size of them are also in the big group, which has a tenth of all messages. The next user is the
/// hoarder, whose SearchPlan::chats share a twentieth by Zipf's law. The users after that are the hoarder's contacts.
class Archive {
 public:
  /// Ends each message of the big group, so that it is very common there and occurs in no other chat.
  static constexpr std::string_view big_group_word = "zqxmarmoset";

  /// The target and the corpus must outlive it.
  Archive(const Target& target, const SearchPlan& plan, const std::vector<Sentence>& corpus);

  /// Stores it, unless an earlier run has. Returns whether it did.
  bool store() const;

  [[nodiscard]] std::size_t hoarder() const { return plan_.users; }
  /// For each of a user's chats, its messages as places in the corpus.
  [[nodiscard]] std::vector<const std::vector<std::uint32_t>*> sentences_of(std::size_t user) const;

 private:
  struct Conversation {
    std::vector<std::size_t> members;  ///< Two make a direct chat, and more a group.
    std::vector<std::uint32_t> sentences;
  };

  struct Post {
    std::uint32_t chat;
    std::uint32_t author;  ///< A place among the chat's members.
    std::uint32_t sentence;
  };

  void lay_out_chats();
  void deal_messages();
  [[nodiscard]] std::string group_id(std::size_t chat) const;
  [[nodiscard]] std::string request_for(const Post& post) const;

  const Target& target_;
  SearchPlan plan_;
  const std::vector<Sentence>& corpus_;
  std::vector<Conversation> chats_;  ///< The big group, then the hoarder's chats, and then the ordinary ones.
  std::vector<std::vector<std::size_t>> chats_by_user_;
  std::vector<Post> posts_;  ///< In the order in which they are sent.
};

}  // namespace bida::bench
