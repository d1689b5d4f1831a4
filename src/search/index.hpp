#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "chat/search/finder.hpp"
#include "chat/search/tables.hpp"
#include "search/keys.hpp"
#include "search/page.hpp"

namespace bida::search {

/// Some of a chat's pages: those that start at or below `top_seq`, and end at or above `low_seq`.
struct Stretch {
  std::string_view chat;
  std::uint64_t low_seq = 0;
  std::uint64_t top_seq = 0;
  /// If there are any, only the pages that have them all, and that also start at or above `low_seq`.
  std::vector<Key> keys;
};

struct PageLimits {
  std::uint64_t per_stretch = 1;
  std::uint64_t bytes = INT64_MAX;  ///< no page follows the one that reaches this sum
  std::string_view needed_text;     ///< a page that does not hold it may come without its entries
};

/// The index at one moment.
class Pages {
 public:
  /// Sees a page, and the index of the chat or stretch that it is of.
  using Visit = std::function<void(std::size_t index, Page&& page)>;

  virtual ~Pages() = default;

  /// Visits, without its entries, each chat's last page whose `first_time` is at most `times[index]`.
  virtual void last_pages(std::span<const std::string_view> chats, std::span<const std::uint64_t> times,
                          const Visit& visit) = 0;
  /// Visits the stretches in their order, and the pages of each from the top down.
  virtual void read(std::span<const Stretch> stretches, const PageLimits& limits, const Visit& visit) = 0;
};

/// How far an index has come.
struct Progress {
  std::uint64_t mark = 0;
  /// While the index is being built: it has had all chats up to this key.
  std::optional<chat::ChatKey> built_to;
};

struct Update {
  std::vector<Page> removed;  ///< as they are stored
  std::vector<Page> written;  ///< after those; each may replace a page that has no keys
};

/// Damage to an index that has harmed no reading of the store.
class BrokenIndex : public store::Damaged {
 public:
  using Damaged::Damaged;
};

/// Where pages and their keys are kept. All of it follows from the store, so whatever is wrong with it, the remedy is
/// to clear it. Any call may throw store::Failure, and all but find() are for the indexer alone.
class Index : public chat::Finder {
 public:
  using Reading = std::function<void(Pages&)>;

  chat::Candidates find(store::Source& snapshot, const chat::Question& question) final;

  /// Whether a call has met damage. Until mend(), searches find nothing and say that the index is behind.
  [[nodiscard]] bool is_damaged() const { return is_damaged_; }
  void note_damage() { is_damaged_ = true; }
  /// Has the index built again, by whichever process is the indexer.
  void mend() {
    disown();
    is_damaged_ = false;
  }

  /// Nothing unless there is an index of this index_version that fits the store. Searches read no other.
  virtual std::optional<Progress> progress(const chat::SearchMark& store_mark) = 0;
  /// Makes an empty index.
  virtual void clear(const Progress& progress) = 0;
  /// Leaves no text, and no progress().
  virtual void remove() = 0;
  virtual void read(const Reading& reading) = 0;
  virtual void write(const Update& update) = 0;
  /// It is durable when this returns, and so is all that was written before.
  virtual void save(const Progress& progress) = 0;
  /// Takes a step towards removing from the files what was removed from the index. False once that is done.
  virtual bool purge() { return false; }

 protected:
  /// read(), for any thread. It does nothing while there is no index.
  virtual void read_beside(store::Source& snapshot, const Reading& reading) = 0;
  /// Leaves no progress().
  virtual void disown() { remove(); }

 private:
  std::atomic<bool> is_damaged_ = false;
};

}  // namespace bida::search
