#include "bench/search/archive.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <numeric>
#include <random>

#include "bench/admin.hpp"
#include "protocol/json.hpp"

namespace bida::bench {
namespace {

constexpr std::size_t archive_connections = 8;
constexpr std::size_t big_group_chat = 0;
constexpr std::size_t first_hoarded_chat = 1;
/// Each ordinary user has a direct chat with this many of the next users, and so with as many of those before.
constexpr std::size_t next_neighbours = 7;
constexpr std::size_t members_of_small_groups = 6;
/// One in this many of the hoarder's chats is a group.
constexpr std::size_t hoarded_chats_per_group = 5;
constexpr std::uint64_t big_group_percent = 10;
constexpr std::uint64_t hoarder_percent = 5;

static_assert(SearchPlan::fewest_users > 2 * next_neighbours);

std::vector<std::size_t> users_from(std::size_t first, std::size_t count) {
  std::vector<std::size_t> users(count);
  std::iota(users.begin(), users.end(), first);
  return users;
}

/// Draws ranks from 0, each in proportion to 1 / (rank + 1).
class ZipfRanks {
 public:
  explicit ZipfRanks(std::size_t count) {
    constexpr std::uint64_t first_weight = std::uint64_t{1} << 40U;
    std::uint64_t sum = 0;
    for (std::size_t rank = 0; rank < count; ++rank) {
      sum += first_weight / (rank + 1);
      sums_.push_back(sum);
    }
  }

  std::size_t draw(std::mt19937_64& picks) const {
    return static_cast<std::size_t>(std::ranges::upper_bound(sums_, picks() % sums_.back()) - sums_.begin());
  }

 private:
  std::vector<std::uint64_t> sums_;
};

}  // namespace

Archive::Archive(const Target& target, const SearchPlan& plan, const std::vector<Sentence>& corpus)
    : target_(target), plan_(plan), corpus_(corpus), chats_by_user_(plan.users + 1) {
  if (corpus.empty()) throw std::runtime_error("the corpus has no line in English or Chinese");
  lay_out_chats();
  deal_messages();
}

void Archive::lay_out_chats() {
  chats_.push_back({.members = users_from(0, plan_.group_size)});
  for (std::size_t rank = 0; rank < plan_.chats; ++rank) {
    const bool is_group = rank % hoarded_chats_per_group == 0;
    chats_.push_back({.members = users_from(hoarder() + 1 + rank, is_group ? members_of_small_groups - 1 : 1)});
    chats_.back().members.push_back(hoarder());
  }
  for (std::size_t user = 0; user < plan_.users; ++user) {
    chats_.push_back({.members = users_from(user, members_of_small_groups)});
    for (std::size_t& member : chats_.back().members) member %= plan_.users;
    for (std::size_t step = 1; step <= next_neighbours; ++step) {
      chats_.push_back({.members = {user, (user + step) % plan_.users}});
    }
  }
  for (std::size_t chat = 0; chat < chats_.size(); ++chat) {
    for (const std::size_t member : chats_[chat].members) {
      if (member <= hoarder()) chats_by_user_[member].push_back(chat);
    }
  }
}

void Archive::deal_messages() {
  constexpr std::size_t chats_begun_by_a_user = 1 + next_neighbours;
  const ZipfRanks hoarded(plan_.chats);
  const ZipfRanks ordinary(chats_begun_by_a_user);
  std::mt19937_64 picks;
  std::size_t hoarded_begun = 0;
  const auto pick_chat = [&]() -> std::size_t {
    const std::uint64_t percentile = picks() % 100;
    if (percentile < big_group_percent) return big_group_chat;
    if (percentile < big_group_percent + hoarder_percent) {
      // A direct chat exists only once it has a message, so each gets one first.
      return first_hoarded_chat + (hoarded_begun < plan_.chats ? hoarded_begun++ : hoarded.draw(picks));
    }
    const std::size_t user = picks() % plan_.users;
    return first_hoarded_chat + plan_.chats + user * chats_begun_by_a_user + ordinary.draw(picks);
  };
  posts_.resize(plan_.messages);
  for (Post& post : posts_) {
    post.chat = static_cast<std::uint32_t>(pick_chat());
    post.author = static_cast<std::uint32_t>(picks() % chats_[post.chat].members.size());
    post.sentence = static_cast<std::uint32_t>(picks() % corpus_.size());
    chats_[post.chat].sentences.push_back(post.sentence);
  }
}

std::vector<const std::vector<std::uint32_t>*> Archive::sentences_of(std::size_t user) const {
  std::vector<const std::vector<std::uint32_t>*> lists;
  for (const std::size_t chat : chats_by_user_.at(user)) lists.push_back(&chats_[chat].sentences);
  return lists;
}

std::string Archive::group_id(std::size_t chat) const {
  return fmt::format("{}-group-{}", target_.prefix, chat);
}

std::string Archive::request_for(const Post& post) const {
  const std::vector<std::size_t>& members = chats_[post.chat].members;
  const std::string chat =
      members.size() > 2 ? "group:" + group_id(post.chat) : "user:" + target_.name_of(members[1 - post.author]);
  std::string text = corpus_[post.sentence].text;
  if (post.chat == big_group_chat) text.append(" ").append(big_group_word);
  return as_user(target_.name_of(members[post.author]),
                 protocol::ObjectWriter("send").string("chat", chat).string("text", text).take_fields());
}

bool Archive::store() const {
  boost::crc_32_type checksum;
  for (const Sentence& sentence : corpus_) checksum.process_bytes(sentence.text.data(), sentence.text.size());
  const std::string shape =
      fmt::format("{}-{}-{}-{}-{:x}", plan_.messages, plan_.users, plan_.group_size, plan_.chats, checksum.checksum());
  std::vector<std::size_t> small_groups;
  for (std::size_t chat = first_hoarded_chat; chat < chats_.size(); ++chat) {
    if (chats_[chat].members.size() > 2) small_groups.push_back(chat);
  }

  Admin admin(target_, archive_connections);
  return admin.fill_once(shape, "--corpus, --messages, --users, --group-size or --chats", [&] {
    admin.ask(create_group_request(group_id(big_group_chat), {target_.name_of(0)}));
    admin.enrol(group_id(big_group_chat), 1, plan_.group_size);
    admin.run(small_groups.size(), [&](std::size_t index) {
      std::vector<std::string> names;
      for (const std::size_t member : chats_[small_groups[index]].members) names.push_back(target_.name_of(member));
      return create_group_request(group_id(small_groups[index]), names);
    });
    admin.run(posts_.size(), [&](std::size_t index) { return request_for(posts_[index]); });
  });
}

}  // namespace bida::bench
