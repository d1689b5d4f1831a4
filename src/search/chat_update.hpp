#pragma once

// Bringing some chats' pages up to date with the store. It compares the two and copies what differs, so it may be
// repeated, and it never matters how many chores have named a chat.

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "search/index.hpp"
#include "store/store.hpp"

namespace bida::search {

/// What is left to do for one chat.
struct ChatTask {
  std::set<std::uint64_t> reworded;
  std::uint64_t edits = 0;                ///< Chat::edits, as of the last of those
  std::optional<std::uint64_t> last_seq;  ///< when it was first read, since a busy chat would never be done
  bool has_dead_pages = false;            ///< as the last step has found
};
using ChatTasks = std::map<chat::ChatKey, ChatTask>;

/// Runs a reading on a snapshot of the store.
using ReadStore = std::function<void(const store::Store::Reading&)>;

/// One bounded step on the next of the tasks, which take turns. Call its functions in their order.
class ChatUpdate {
 public:
  /// There is at least one task. `last_served` is the chat at which the step before has ended.
  ChatUpdate(ChatTasks& tasks, chat::ChatKey& last_served);

  void read_pages(Pages& pages);
  /// What is damaged counts as a message without text, or as a chat that needs nothing. Gives how many were.
  std::uint64_t read_store(const ReadStore& read);
  [[nodiscard]] Update make_update() const;
  /// Takes what is done off the tasks, and gives the number of messages.
  std::uint64_t finish();

 private:
  struct StoredMessage {
    std::uint64_t at = 0;
    std::string from;
    std::string json;
  };
  struct Part {
    ChatTasks::iterator task;
    std::vector<std::uint64_t> reworded;  ///< those of this step
    std::map<std::uint64_t, Page> pages;  ///< by `first_seq`: the chat's last, and the ones that hold those

    // What the store has.
    bool is_read = false;
    bool is_damaged = false;
    std::optional<chat::Chat> record;
    std::size_t reworded_read = 0;
    std::uint64_t new_last_seq = 0;
    std::map<std::uint64_t, StoredMessage> messages;

    [[nodiscard]] const chat::ChatKey& key() const { return task->first; }
    /// The messages up to this one have expired, and need no page.
    [[nodiscard]] std::uint64_t floor() const { return record ? record->floor : 0; }
    [[nodiscard]] std::uint64_t indexed_seq() const {
      return pages.empty() ? floor() : pages.rbegin()->second.last_seq;
    }
    /// The pages are of a chat that has been deleted or that the store has less of, or all their messages have expired.
    /// They go before anything else is done.
    [[nodiscard]] bool has_dead_pages() const {
      if (pages.empty()) return false;
      // The last page is closed only once those above it have gone.
      const Page& last = pages.rbegin()->second;
      return !record || record->number != last.chat_number || record->last_seq < last.last_seq || last.is_closed ||
             last.last_seq <= floor();
    }
    [[nodiscard]] bool has_all_reworded() const { return reworded_read == task->second.reworded.size(); }
    [[nodiscard]] std::vector<const Page*> last_pages_in_a_row() const;
  };
  /// What the step may still read.
  struct Room;

  /// Reads a part's messages from one `seq` to another, as far as there is room and at least one. Gives the last `seq`.
  using ReadStretch = std::function<std::uint64_t(Part&, std::uint64_t first_seq, std::uint64_t last_seq)>;

  static void read_part(Part& part, Room& room, const ReadStretch& read_stretch);
  static std::uint64_t read_messages(store::Source& source, Part& part, std::uint64_t first_seq, std::uint64_t last_seq,
                                     Room& room);
  static std::uint64_t read_around_damage(const ReadStore& read, std::span<Part> parts, Room& room);
  static void add_pages(Update& update, const Part& part);

  ChatTasks& tasks_;
  chat::ChatKey& last_served_;
  std::vector<Part> parts_;
};

}  // namespace bida::search
