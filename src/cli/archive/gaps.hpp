#pragma once

#include <map>
#include <optional>

#include "cli/archive/format.hpp"
#include "cli/archive/refusals.hpp"

namespace bida::cli::archive {

/// What the refused lines may have held. An import that goes on without them must not guess at that.
class Gaps {
 public:
  /// A line that may have been anything.
  void note_unread_line(Place place) {
    has_unread_line_ = true;
    note_message({}, place);
  }
  /// `chat` is empty if the line does not show it.
  void note_message(const ChatAddress& chat, Place place) {
    Place& first = first_places_.try_emplace({chat.as, chat.chat}, place).first->second;
    first = std::min(first, place);
  }

  [[nodiscard]] bool has_unread_line() const { return has_unread_line_; }
  /// A refused line before `place` that may be one of the chat's messages.
  [[nodiscard]] std::optional<Place> before(const ChatAddress& chat, Place place) const {
    for (const Key& key : {Key(chat.as, chat.chat), Key()}) {
      const auto found = first_places_.find(key);
      if (found != first_places_.end() && found->second < place) return found->second;
    }
    return std::nullopt;
  }

 private:
  using Key = std::pair<std::string, std::string>;

  std::map<Key, Place> first_places_;
  bool has_unread_line_ = false;
};

}  // namespace bida::cli::archive
