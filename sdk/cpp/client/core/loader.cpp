#include "client/core/loader.hpp"

#include <algorithm>

#include "client/core/outbox.hpp"

namespace bida::client {
namespace {

/// Also bounds the answers held in memory, at a page each.
constexpr std::size_t max_open_queries = 16;
constexpr std::size_t max_followed_chats = 64;
constexpr std::size_t verified_page_items = 256;
/// Each search for stale chats has to step over the refused ones, so after this many it waits for the next connection.
constexpr std::size_t max_refused_chats = 256;

}  // namespace

Status Loader::follow(const std::string& chat, bool on) {
  if (!on) {
    followed_.erase(chat);
  } else if (followed_.size() < max_followed_chats || followed_.contains(chat)) {
    if (followed_.try_emplace(chat).second) idle_ = false;
  } else {
    return Error{"too_large", "at most " + std::to_string(max_followed_chats) + " chats can be followed at once"};
  }
  return Done{};
}

Ticket Loader::load_older(const std::string& chat, std::size_t limit) {
  return add_job({.query = {.kind = Kind::older, .chat = chat}, .limit = limit});
}

Ticket Loader::look_up(const std::string& chat, std::uint64_t seq) {
  return add_job({.query = {.kind = Kind::lookup, .chat = chat, .seq = seq}});
}

Ticket Loader::load_page(Json query, std::function<void(const Json& answer)> take) {
  idle_ = false;
  return add_job({.query = {.kind = Kind::page}, .frame = std::move(query), .take = std::move(take)});
}

Ticket Loader::add_job(Job job) {
  job.query.ticket = ++last_ticket_;
  jobs_.emplace(last_ticket_, std::move(job));
  return last_ticket_;
}

std::vector<Loader::OutgoingQuery> Loader::next_queries(std::size_t room,
                                                        const std::function<bool(std::string_view id)>& is_in_use) {
  const std::vector<Query> wanted = wanted_queries();
  idle_ = wanted.empty();
  std::vector<OutgoingQuery> outgoing;
  for (const Query& query : wanted) {
    if (outgoing.size() == room || open_.size() == max_open_queries) break;
    if (is_open(query)) continue;
    std::string id;
    do {
      ++last_number_;
      id = "q" + std::to_string(last_number_);
    } while (is_in_use(id));
    outgoing.push_back({.number = last_number_, .id = id, .frame = frame_of(query, id)});
    open_.emplace(last_number_, query);
  }
  return outgoing;
}

std::vector<Loader::Query> Loader::wanted_queries() {
  std::vector<Query> wanted;
  const bool reloading = ledger_.meta().needs_reload && !list_refused_;
  // The blocks come first, because the end of the list marks the whole reload as done.
  if (wants_blocks_) wanted.push_back({.kind = Kind::blocks});
  if (reloading) wanted.push_back({.kind = Kind::chat_list});
  if (const auto doubted = ledger_.read().first_doubted()) {
    wanted.push_back({.kind = Kind::verify, .chat = doubted->chat, .seq = doubted->seq});
  }
  for (const auto& [ticket, job] : jobs_) {
    if (wanted.size() > max_open_queries) break;
    if (job.result) continue;
    wanted.push_back(job.query);
    if (job.query.kind == Kind::older) wanted.back().seq = ledger_.read().oldest_seq(job.query.chat);
  }
  for (const auto& [chat, missing] : followed_) {
    if (missing.history) wanted.push_back({.kind = Kind::newest, .chat = chat});
    if (missing.members) wanted.push_back({.kind = Kind::members, .chat = chat});
  }
  // A page of the chat list clears many stale marks, so the stale chats wait while one is wanted or on its way.
  if (!reloading && !is_open({.kind = Kind::chat_list})) want_stale_chats(wanted);
  return wanted;
}

// Many stale chats are loaded by paging through the chat list, so that they do not use up the user's rate limit. They
// are mostly at its top. In case they are not, the paging stops once it has cost as many queries as it could still
// save, and that many chats are then loaded one by one before it may start again.
void Loader::want_stale_chats(std::vector<Query>& wanted) {
  if (refused_chats_.size() >= max_refused_chats) return;
  const std::size_t few = max_open_queries + listed_pages_;
  std::vector<std::string> stale = ledger_.read().stale_chats(few + 1 + refused_chats_.size());
  std::erase_if(stale, [this](const std::string& chat) { return refused_chats_.contains(chat); });
  if (stale.size() > few && single_loads_due_ == 0 && !list_refused_) {
    wanted.push_back({.kind = Kind::chat_list});
    return;
  }
  if (listed_pages_ > 0) end_listing();
  if (stale.empty()) single_loads_due_ = 0;
  for (std::string& chat : stale) wanted.push_back({.kind = Kind::chat, .chat = std::move(chat)});
}

void Loader::end_listing() {
  single_loads_due_ = max_open_queries + listed_pages_;
  listed_pages_ = 0;
  next_page_.clear();
}

bool Loader::is_open(const Query& query) const {
  return std::any_of(open_.begin(), open_.end(), [&](const auto& open) {
    return open.second.kind == query.kind && open.second.chat == query.chat && open.second.ticket == query.ticket;
  });
}

std::string Loader::frame_of(const Query& query, const std::string& id) const {
  const auto start = [&](std::string_view type) {
    protocol::ObjectWriter frame(type);
    frame.string("id", id);
    if (!query.chat.empty()) frame.string("chat", query.chat);
    return frame;
  };
  switch (query.kind) {
    case Kind::chat_list:
      return next_page_.empty() ? start("chats").take() : start("chats").string("page", next_page_).take();
    case Kind::chat:
      return start("chats").take();
    case Kind::newest:
      return start("history").take();
    case Kind::members:
      return start("members").take();
    case Kind::blocks:
      return start("blocks").take();
    case Kind::verify:
      return start("history").integer("after", query.seq - 1).integer("limit", verified_page_items).take();
    case Kind::lookup:
      return start("history").integer("after", query.seq - 1).integer("limit", 1).take();
    case Kind::older: {
      auto frame = start("history");
      if (query.seq != 0) frame.integer("before", query.seq);
      return frame.integer("limit", jobs_.at(query.ticket).limit).take();
    }
    case Kind::page:
    case Kind::other:
      break;
  }
  return with_id(jobs_.at(query.ticket).frame, id);
}

void Loader::on_answer(std::uint64_t number, Json answer) {
  const Query query = open_.at(number);
  // An error has no head, and under `as` the head is another inbox's. Neither touches the view.
  if (is_refusal(answer) || query.kind == Kind::other) {
    open_.erase(number);
    idle_ = false;
    if (query.overtaken) return;
    if (query.kind == Kind::verify) apply_verification(ledger_, query.chat, query.seq, answer);
    finish(query, answer);
  } else {
    held_.push_back({number, std::move(answer)});
  }
}

void Loader::apply_due() {
  while (!held_.empty() && number_of(held_.front().answer["head"]) <= ledger_.pos()) {
    const Held due = std::move(held_.front());
    held_.pop_front();
    const Query query = open_.extract(due.number).mapped();
    idle_ = false;
    if (number_of(due.answer["head"]) == ledger_.pos() && apply(query, due.answer)) finish(query, due.answer);
  }
}

bool Loader::apply(const Query& query, const Json& answer) {
  switch (query.kind) {
    case Kind::chat_list:
      apply_entries(answer);
      next_page_ = text_of(answer["next"]);
      ++listed_pages_;
      if (next_page_.empty()) {
        ledger_.edit_meta().needs_reload = false;
        end_listing();
      }
      break;
    case Kind::chat:
      if (answer["chats"].items().empty()) {
        drop_chat(ledger_, query.chat);
        // A chat that was cleared is not listed, and has members all the same.
        if (const auto followed = followed_.find(query.chat); followed != followed_.end())
          followed->second.members = true;
      }
      apply_entries(answer);
      if (single_loads_due_ > 0) --single_loads_due_;
      break;
    case Kind::newest:
      return apply_history(ledger_, query.chat, 0, answer);
    case Kind::older:
      if (!apply_history(ledger_, query.chat, query.seq, answer)) return false;
      older_pages_.push_back({query.chat, answer["messages"].items().size()});
      break;
    case Kind::verify:
      apply_verification(ledger_, query.chat, query.seq, answer);
      break;
    case Kind::members:
      apply_members(ledger_, query.chat, answer);
      break;
    case Kind::blocks:
      apply_blocks(ledger_, answer);
      break;
    case Kind::lookup:
    case Kind::page:
    case Kind::other:
      break;
  }
  return true;
}

void Loader::apply_entries(const Json& answer) {
  for (const std::string& chat : apply_chats(ledger_, answer)) on_outdated(chat, Outdated::chat);
}

void Loader::finish(const Query& query, const Json& answer) {
  const bool refused = is_refusal(answer);
  if (const auto job = jobs_.find(query.ticket); job != jobs_.end()) {
    if (job->second.take) {
      job->second.take(answer);
      job->second.result = Json();
    } else {
      job->second.result = refused ? Result<Json>(error_of(answer)) : Result<Json>(answer);
    }
  }
  if (const auto chat = followed_.find(query.chat); chat != followed_.end()) {
    if (query.kind == Kind::newest) chat->second.history = false;
    if (query.kind == Kind::members) chat->second.members = false;
    chat->second.refused |= refused;
  }
  if (query.kind == Kind::blocks) wants_blocks_ = false;
  if (refused && query.kind == Kind::chat_list) list_refused_ = true;
  if (refused && query.kind == Kind::chat) refused_chats_.insert(query.chat);
}

void Loader::on_outdated(std::string_view chat, Outdated what) {
  if (what == Outdated::nothing) return;
  idle_ = false;
  if (what == Outdated::entry) return;  // The chat's stale mark has it loaded.
  for (auto& [number, query] : open_) query.overtaken |= query.chat == chat && query.kind == Kind::verify;
  const auto followed = followed_.find(std::string(chat));
  if (followed == followed_.end()) return;
  followed->second.members = true;
  if (what == Outdated::chat) followed->second.history = true;
  for (auto& [number, query] : open_) query.overtaken |= query.chat == chat;
}

void Loader::on_disconnect() {
  open_.clear();
  held_.clear();
  // A refusal has no head. It may have come from commits that this device never saved and the server has since lost,
  // and then no reset follows.
  for (auto& [chat, missing] : followed_) {
    if (missing.refused) missing = {};
  }
  list_refused_ = false;
  refused_chats_.clear();
  idle_ = false;
}

void Loader::start_over() {
  next_page_.clear();
  listed_pages_ = 0;
  wants_blocks_ = true;
  idle_ = false;
  for (auto& [chat, missing] : followed_) missing = {};
  for (auto& [ticket, job] : jobs_) job.result.reset();
}

}  // namespace bida::client
