#include "client/core/message_windows.hpp"

#include <algorithm>

#include "client/core/outbox.hpp"

namespace bida::client {
namespace {

constexpr std::size_t max_open_windows = 64;

/// A request for older or newer messages, with the excerpt's first or last seq as its bound.
PageRequest continuing(const Excerpt& excerpt, PageRequest request) {
  request.seq = request.kind == PageRequest::Kind::before ? excerpt.first_seq() : excerpt.last_seq();
  return request;
}

}  // namespace

Result<WindowId> MessageWindows::open(const std::string& chat, const PageRequest& first_page) {
  if (windows_.size() == max_open_windows) {
    return Error{"too_large", "at most " + std::to_string(max_open_windows) + " windows can be open at once"};
  }
  const WindowId id = ++last_id_;
  windows_[id] = {.chat = chat, .missing_page = first_page};
  advance(id, windows_[id]);
  return id;
}

void MessageWindows::close(WindowId id) {
  cancel_fetch(windows_.at(id));
  windows_.erase(id);
}

WindowContents MessageWindows::contents(WindowId id, Now now) const {
  const Entry& window = windows_.at(id);
  WindowContents contents{.loading = window.loading(), .error = window.refusal};
  if (window.excerpt) {
    contents.messages.assign(window.excerpt->messages().begin(), window.excerpt->messages().end());
    contents.has_older = window.excerpt->has_older();
    contents.has_newer = window.excerpt->has_newer();
  }
  const bool place_unknown =
      !window.excerpt && contents.loading && window.missing_page && window.missing_page->seq != 0;
  if (!contents.has_newer && !place_unknown) {
    add_unsettled_sends(ledger_, now, window.chat, {.limit = Excerpt::max_messages}, contents.messages);
  }
  if (const std::uint64_t cleared_seq = pending_clear(ledger_, window.chat); cleared_seq != 0) {
    if (window.excerpt && window.excerpt->first_seq() <= cleared_seq + 1) contents.has_older = false;
    erase_cleared(contents.messages, cleared_seq);
  }
  return contents;
}

std::optional<Status> MessageWindows::first_load(WindowId id) const {
  const Entry& window = windows_.at(id);
  if (window.awaits_page()) return std::nullopt;
  return window.missing_page ? Status(window.refusal) : Status(Done{});
}

CallId MessageWindows::call(WindowId id, const PageRequest& request) {
  Entry& window = windows_.at(id);
  if (request.is_jump()) {
    cancel_fetch(window);
    while (!window.calls.empty()) finish_call(window, Error{"superseded", "a later move_to() has moved the window"});
  }
  const CallId call = ++last_id_;
  window.calls.push_back({call, request});
  advance(id, window);
  return call;
}

std::optional<Status> MessageWindows::outcome(CallId call) const {
  const auto found = outcomes_.find(call);
  return found == outcomes_.end() ? std::nullopt : std::optional(found->second);
}

void MessageWindows::release(WindowId id, CallId call) {
  Entry& window = windows_.at(id);
  if (window.fetch && window.fetch->call == call) cancel_fetch(window);
  std::erase_if(window.calls, [&](const Call& waiting) { return waiting.id == call; });
  outcomes_.erase(call);
  advance(id, window);
}

void MessageWindows::advance() {
  for (auto& [id, window] : windows_) advance(id, window);
}

void MessageWindows::advance(WindowId id, Entry& window) {
  if (!window.fetch || !online()) {
    if (window.awaits_page()) fill_from_store(window);
    while (!window.calls.empty()) {
      const std::optional<Status> served = serve_from_store(window, window.calls.front().request);
      if (!served) break;
      finish_call(window, *served);
    }
    if (!window.fetch) start_fetch(id, window);
  }
  if (window.reported_loading != window.loading()) notices_.messages_changed(window.chat);
  window.reported_loading = window.loading();
}

void MessageWindows::fill_from_store(Entry& window) {
  window.met_outage |= !online() && connection_.phase != Connection::Phase::connecting;
  if (window.excerpt || !window.missing_page) return;
  const PageRequest request = *window.missing_page;
  std::optional<StoredPage> stored = stored_page(ledger_, window.chat, request);
  if (!stored) return;
  if (stored->coverage == Coverage::whole) {
    take_page(window, request, std::move(stored->page));
  } else if (stored->coverage == Coverage::partial || window.met_outage) {
    window.excerpt.emplace(std::move(stored->page));
    notices_.messages_changed(window.chat);
  }
}

std::optional<Status> MessageWindows::serve_from_store(Entry& window, const PageRequest& request) {
  PageRequest bounded = request;
  if (!request.is_jump()) {
    if (!window.excerpt) return window.awaits_page() ? std::nullopt : std::optional<Status>(window.refusal);
    const bool older = request.kind == PageRequest::Kind::before;
    if (!(older ? window.excerpt->has_older() : window.excerpt->has_newer())) return Done{};
    bounded = continuing(*window.excerpt, request);
  }
  std::optional<StoredPage> stored = stored_page(ledger_, window.chat, bounded);
  if (!stored || stored->coverage < (online() ? Coverage::whole : Coverage::partial)) return std::nullopt;
  take_page(window, bounded, std::move(stored->page));
  return Done{};
}

void MessageWindows::start_fetch(WindowId id, Entry& window) {
  Fetch fetch;
  if (!window.calls.empty() && window.calls.front().request.is_jump()) {
    fetch = {.request = window.calls.front().request, .call = window.calls.front().id};
  } else if (window.missing_page && window.awaits_page()) {
    fetch = {.request = *window.missing_page};
  } else if (!window.calls.empty() && window.excerpt) {
    fetch = {.request = continuing(*window.excerpt, window.calls.front().request), .call = window.calls.front().id};
  } else {
    return;
  }
  // The loader calls this inside a transaction, when the cursor stands at the answer's head.
  const auto take_answer = [this, id, chat = window.chat, request = fetch.request](const Json& answer) {
    apply_history_if_it_joins(ledger_, chat, !has_newer(answer, request), answer);
    ledger_.after_commit([this, id, answer] { on_answer(id, answer); });
  };
  fetch.ticket = loader_.load_page(history_query(window.chat, fetch.request), take_answer);
  window.fetch = fetch;
}

void MessageWindows::cancel_fetch(Entry& window) {
  if (window.fetch) loader_.release(window.fetch->ticket);
  window.fetch.reset();
}

void MessageWindows::on_answer(WindowId id, const Json& answer) {
  Entry& window = windows_.at(id);
  if (!window.fetch) return;  // The chat was dropped earlier in the same transaction.
  const Fetch fetch = *window.fetch;
  cancel_fetch(window);
  protocol::invariant(fetch.call == 0 || (!window.calls.empty() && window.calls.front().id == fetch.call),
                      "a window fetches only for its oldest call");
  if (!is_refusal(answer)) {
    take_page(window, fetch.request, page_of_answer(answer, window.chat, fetch.request, ledger_.meta().user));
    if (fetch.call != 0) finish_call(window, Done{});
  } else if (fetch.call != 0) {
    finish_call(window, error_of(answer));
  } else {
    window.refusal = error_of(answer);
    notices_.messages_changed(window.chat);
  }
}

// Only a call or a reload moves the end of an excerpt that has more beyond it, and both cancel the fetch. So a page
// that continues an excerpt still joins it.
void MessageWindows::take_page(Entry& window, const PageRequest& request, Page page) {
  if (request.is_jump() || !window.excerpt) {
    window.excerpt.emplace(std::move(page));
  } else if (request.kind == PageRequest::Kind::before) {
    window.excerpt->add_older(std::move(page));
  } else {
    window.excerpt->add_newer(std::move(page));
  }
  cancel_fetch(window);
  window.missing_page.reset();
  window.refusal = {};
  window.met_outage = false;
  notices_.messages_changed(window.chat);
}

void MessageWindows::finish_call(Entry& window, const Status& outcome) {
  const CallId call = window.calls.front().id;
  if (window.fetch && window.fetch->call == call) cancel_fetch(window);
  outcomes_.emplace(call, outcome);
  window.calls.pop_front();
}

void MessageWindows::on_event(const Json& event) {
  const auto is_about = [chat = event["chat"].string()](const auto& open) { return open.second.chat == chat; };
  if (std::none_of(windows_.begin(), windows_.end(), is_about)) return;
  ledger_.after_commit([this, event] {
    for (auto& [id, window] : windows_) {
      if (window.chat != event["chat"].string()) continue;
      if (window.excerpt && window.excerpt->is_stranded_by(event)) reload(window);
      if (window.excerpt && window.excerpt->apply(event, ledger_.meta().user)) notices_.messages_changed(window.chat);
      // A direct chat is refused while its other user is being deleted. A new account can then write under that name.
      if (window.refusal.code == "not_found" && event["type"].string() == "message") reload(window);
    }
  });
}

void MessageWindows::on_welcome() {
  for (auto& [id, window] : windows_) window.refusal = {};
}

void MessageWindows::on_wipe(const Error& reason) {
  for (auto& [id, window] : windows_) {
    cancel_fetch(window);
    while (!window.calls.empty()) finish_call(window, reason);
    window = {.chat = window.chat, .missing_page = PageRequest{}, .refusal = reason};
  }
}

void MessageWindows::on_dropped(std::string_view chat) {
  if (windows_.empty()) return;
  ledger_.after_commit([this, chat = std::string(chat)] {
    for (auto& [id, window] : windows_) {
      if (chat.empty() || window.chat == chat) reload(window);
    }
  });
}

// The messages go at once, since any of them may have been erased. The same stretch of the chat is then asked for.
void MessageWindows::reload(Entry& window) {
  if (window.excerpt && !window.missing_page) {
    const std::size_t size = window.excerpt->messages().size();
    const std::uint64_t middle = window.excerpt->has_newer() ? window.excerpt->first_seq() + size / 2 : 0;
    window.missing_page = PageRequest::at(middle, std::max(size, usual_page_messages));
  }
  if (window.fetch && !window.fetch->request.is_jump()) cancel_fetch(window);
  window.excerpt.reset();
  window.refusal = {};
  window.met_outage = false;
  notices_.messages_changed(window.chat);
}

const Message* MessageWindows::find(std::string_view chat, std::uint64_t seq) const {
  for (const auto& [id, window] : windows_) {
    const Message* message = window.chat == chat && window.excerpt ? window.excerpt->find(seq) : nullptr;
    if (message != nullptr) return message;
  }
  return nullptr;
}

}  // namespace bida::client
