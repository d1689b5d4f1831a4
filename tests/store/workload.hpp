#pragma once

#include <random>

#include "store/model_store.hpp"

namespace bida::test {

/// Makes commits of every kind that the chat rules make, about a few users and chats whose names are hard to keep
/// apart. A seed gives the same commits on every platform.
class Workload {
 public:
  /// Each body holds this, followed by its id and a full stop, until it is erased.
  static constexpr std::string_view content_mark = "content-of-";

  explicit Workload(std::uint64_t seed) : random_(seed) {}

  /// A commit that may follow `before`. Its new numbers come from `numbers`.
  model::Changes next(const ModelStore& before, model::Source& numbers);

 private:
  struct Draft {
    const ModelStore& before;
    model::Source& numbers;
    model::Changes changes;
  };

  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  bool one_in(std::uint64_t times) { return below(times) == 0; }
  /// Of any size up to the largest that JSON holds exactly.
  std::uint64_t any_number();
  std::string any_user();

  void change_chat(Draft& draft, const model::ChatKey& key);
  void change_members(Draft& draft, const model::ChatKey& key, bool all_leave);
  void change_messages(Draft& draft, model::Chat& chat);
  void change_message(Draft& draft, model::Message& message);
  /// Whether none is left.
  bool drop_messages(Draft& draft, const model::Chat& chat);
  model::BodyId add_body(Draft& draft);
  void change_user(Draft& draft, const std::string& id);
  void add_event(const Draft& draft, model::Changes::OfUser& user);
  void add_verdict(Draft& draft, model::Changes::OfUser& user);

  std::mt19937_64 random_;
  std::uint64_t serial_ = 0;
};

}  // namespace bida::test
