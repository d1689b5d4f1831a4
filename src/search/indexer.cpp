#include "search/indexer.hpp"

namespace bida::search {

using chat::SearchChore;
using chat::SearchMark;

namespace {

/// Any node may add a chore, so the queue is polled. Waiting also lets one write to the index take many commits.
constexpr std::chrono::milliseconds search_poll_period(200);
constexpr std::chrono::seconds claim_period(1);
constexpr std::size_t chores_per_round = 1024;
/// A round takes no further chore once it has so many chats and messages to look at.
constexpr std::size_t items_per_round = 8192;
constexpr std::size_t built_chats_per_round = 256;
constexpr std::size_t steps_of_a_long_round = 16;
constexpr std::size_t most_chats_put_off = 64;

}  // namespace

void Indexer::step(jobs::Workspace& workspace, model::Now now) {
  due_ = now.steady;
  if (index_.is_damaged()) {
    means_.log("the search index is damaged");
    index_.mend();
    tasks_.clear();
    // An index that breaks again at once must not take a core, or fill the log.
    due_ += search_poll_period;
    return;
  }
  has_claim_ = has_claim_ || workspace.store().claim(SearchChore::table);
  if (!has_claim_) {
    figures_.oldest_chore_at = 0;
    figures_.is_building = false;
    due_ += claim_period;
    return;
  }
  if (!means_.is_on) return discard_chores(workspace, now);
  if (!store_mark_) store_mark_ = read_mark();
  const bool has_index = !tasks_.empty() || load_progress();
  if (index_.is_damaged()) return;
  if (!has_index) figures_.is_building = true;
  if (!has_index && means_.has_room()) return start_building(workspace, now);
  if (tasks_.empty()) {
    steps_ = 0;
    take_chores(workspace);
    take_next_chats(workspace);
  }
  if (!has_index || !means_.has_room()) {
    // It has taken the chores only to show how old they are.
    tasks_.clear();
    due_ += search_poll_period;
    return;
  }
  if (!has_renewed_marks_ && (!chores_.empty() || progress_.built_to) && !renew_marks(workspace, now)) return;
  if (!tasks_.empty() && !update_chats()) return;
  if (tasks_.empty() || may_put_off_rest()) end_round(workspace, now);
}

// A copy of the store that was made before this start must not fit what the index takes in from now on. So both move on
// to a mark that no such copy has.
bool Indexer::renew_marks(jobs::Workspace& workspace, model::Now now) {
  const auto store_marks = [&](const SearchMark& marks) {
    workspace.commit(now, [&](chat::State& state) { state.put("", marks); });
    store_mark_ = marks;
  };
  const std::uint64_t mark = new_mark(now);
  store_marks({.mark = progress_.mark, .next = mark});
  if (!use_index([&] { index_.save({mark, progress_.built_to}); })) return false;
  store_marks({.mark = mark, .next = new_mark(now)});
  has_renewed_marks_ = true;
  return true;
}

bool Indexer::may_put_off_rest() const {
  const auto has_only_new_messages = [](const auto& task) {
    return task.second.last_seq && task.second.reworded.empty();
  };
  return steps_ >= steps_of_a_long_round && tasks_.size() <= most_chats_put_off &&
         std::ranges::all_of(tasks_, has_only_new_messages);
}

SearchMark Indexer::read_mark() const {
  SearchMark stored;
  try {
    means_.read_store([&](store::Source& source) {
      stored = chat::find<SearchMark>(source, "", store::ordered(stored.row)).value_or(SearchMark());
    });
  } catch (const store::Damaged&) {
    // No index fits, and building one writes the mark anew.
  }
  return stored;
}

std::uint64_t Indexer::new_mark(model::Now now) const {
  return std::max(now.unix_ms, store_mark_->next + 1);
}

bool Indexer::use_index(const std::function<void()>& work) {
  try {
    means_.at_leisure(work);
    return true;
  } catch (const store::Damaged&) {
    index_.note_damage();
    return false;
  }
}

bool Indexer::load_progress() {
  std::optional<Progress> found;
  use_index([&] { found = index_.progress(*store_mark_); });
  if (!found) return false;
  progress_ = std::move(*found);
  figures_.is_building = progress_.built_to.has_value();
  return true;
}

void Indexer::start_building(jobs::Workspace& workspace, model::Now now) {
  chores_.clear();
  const std::uint64_t mark = new_mark(now);
  index_.clear({mark, ""});
  commit(workspace, now, mark);
}

void Indexer::discard_chores(jobs::Workspace& workspace, model::Now now) {
  if (!store_mark_) index_.remove();
  store_mark_.emplace();
  take_chores(workspace);
  figures_.oldest_chore_at = 0;
  tasks_.clear();
  if (!chores_.empty()) commit(workspace, now, 0);
  if (!has_more_chores_) due_ += search_poll_period;
}

void Indexer::take_chores(jobs::Workspace& workspace) {
  std::vector<SearchChore> taken;
  std::size_t items = 0;
  workspace.store().read_once([&](store::Source& source) {
    taken.clear();
    items = 0;
    chat::for_each<SearchChore>(source, {.limit = chores_per_round}, [&](const SearchChore& chore) {
      taken.push_back(chore);
      items += chore.chats.size() + chore.reworded.size();
      return items < items_per_round;
    });
  });
  has_more_chores_ = taken.size() == chores_per_round || items >= items_per_round;
  figures_.oldest_chore_at = taken.empty() ? 0 : std::ranges::min(taken, {}, &SearchChore::at).at;
  chores_.clear();
  for (const SearchChore& chore : taken) {
    chores_.push_back(chore.number);
    for (const chat::ChatKey& key : chore.chats) {
      ChatTask& task = tasks_[key];
      task.reworded.insert(chore.reworded.begin(), chore.reworded.end());
      task.edits = std::max(task.edits, chore.edits);
    }
  }
}

void Indexer::take_next_chats(jobs::Workspace& workspace) {
  will_be_built_to_ = progress_.built_to;
  has_taken_last_chat_ = false;
  if (!progress_.built_to) return;
  for (const std::size_t limit : {built_chats_per_round, std::size_t{1}}) {
    std::vector<chat::Chat> chats;
    try {
      means_.read_store([&](store::Source& source) {
        chats = chat::find_all<chat::Chat>(source, {.from = chat::ids_above(*progress_.built_to), .limit = limit});
      });
    } catch (const store::Damaged&) {
      continue;
    }
    for (const chat::Chat& chat : chats) tasks_.try_emplace(chat.key);
    if (!chats.empty()) will_be_built_to_ = chats.back().key;
    has_taken_last_chat_ = chats.size() < limit;
    if (!chats.empty() && !std::exchange(has_announced_, true)) {
      means_.log("building the search index; until that is done, searches miss messages and say so");
    }
    return;
  }
  will_be_built_to_ = workspace.store().pass_damage(chat::Chat::table, *progress_.built_to);
}

bool Indexer::update_chats() {
  ++steps_;
  ChatUpdate update(tasks_, last_served_);
  if (!use_index([&] { index_.read([&](Pages& pages) { update.read_pages(pages); }); })) return false;
  if (const std::uint64_t damaged = update.read_store(means_.read_store); damaged > 0) {
    means_.log("the search index leaves out " + std::to_string(damaged) + " damaged messages or chats");
  }
  if (!use_index([&] { index_.write(update.make_update()); })) return false;
  figures_.messages += update.finish();
  return true;
}

void Indexer::end_round(jobs::Workspace& workspace, model::Now now) {
  has_more_chores_ |= !tasks_.empty();
  if (has_taken_last_chat_ && tasks_.empty()) will_be_built_to_.reset();
  if (!chores_.empty() || progress_.built_to) {
    const Progress next{store_mark_->next, will_be_built_to_};
    if (!use_index([&] { index_.save(next); })) return;
    commit(workspace, now, next.mark);
    if (!next.built_to && std::exchange(has_announced_, false)) means_.log("the search index is built");
    figures_.is_building = next.built_to.has_value();
  }
  if (!has_more_chores_) figures_.oldest_chore_at = 0;
  if (now.steady >= purge_due_) {
    bool has_more = false;
    if (!use_index([&] { has_more = index_.purge(); }) || has_more) return;
    purge_due_ = now.steady + means_.purge_period;
  }
  if (!has_more_chores_ && !will_be_built_to_) due_ += search_poll_period;
}

void Indexer::commit(jobs::Workspace& workspace, model::Now now, std::uint64_t mark) {
  const SearchMark marks{.mark = mark, .next = std::max(new_mark(now), mark + 1)};
  SearchChore rest{.at = figures_.oldest_chore_at > 0 ? figures_.oldest_chore_at.load() : now.unix_ms};
  for (const auto& [key, task] : tasks_) rest.chats.push_back(key);
  workspace.commit(now, [&](chat::State& state) {
    for (const std::uint64_t number : chores_) state.erase("", SearchChore{number});
    if (!rest.chats.empty()) state.enqueue("", rest);
    state.put("", marks);
  });
  tasks_.clear();
  store_mark_ = marks;
  has_renewed_marks_ = true;
}

}  // namespace bida::search
