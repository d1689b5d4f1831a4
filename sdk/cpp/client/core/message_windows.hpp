#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "client/core/loader.hpp"
#include "client/core/pages.hpp"

namespace bida::client {

using WindowId = std::uint64_t;
/// Names a load or a move that the app is waiting for.
using CallId = std::uint64_t;

/// The app's open MessageWindows.
///
/// The store holds only an unbroken run up to each chat's last message, so a window keeps its own Excerpt. Events,
/// pages and dropped chats reach that in the order of the inbox, once their transaction has committed. A window is
/// therefore always at the store's cursor, and the two can exchange pages.
///
/// No method but on_event() and on_dropped() takes part in a transaction. A WindowId must be open.
class MessageWindows final : public MessageCache {
 public:
  MessageWindows(Ledger& ledger, Loader& loader, Notices& notices, const Connection& connection)
      : ledger_(ledger), loader_(loader), notices_(notices), connection_(connection) {}

  // ---- From the app

  Result<WindowId> open(const std::string& chat, const PageRequest& first_page);
  void close(WindowId id);
  /// Throws StoreError.
  WindowContents contents(WindowId id, Now now) const;
  /// The outcome of the load that the window needs before it is complete. Nothing while that is under way.
  std::optional<Status> first_load(WindowId id) const;

  /// A jump ends the window's earlier calls with `superseded`. Any other request waits its turn, and then continues
  /// from the window's first or last message, whatever its `seq`.
  CallId call(WindowId id, const PageRequest& request);
  std::optional<Status> outcome(CallId call) const;
  /// Ends every call. One that is unfinished then has no effect.
  void release(WindowId id, CallId call);

  // ---- From the core

  /// Serves the windows from the store, or gives the loader their next queries.
  void advance();
  void on_event(const Json& event);
  /// A refusal has no head, so it may stem from commits that the server has since lost. Refused windows ask again.
  void on_welcome();
  /// Empties every window for good.
  void on_wipe(const Error& reason);

  void on_dropped(std::string_view chat) override;
  const Message* find(std::string_view chat, std::uint64_t seq) const override;

 private:
  struct Call {
    CallId id = 0;
    PageRequest request{};
  };

  /// A query that the loader has been given.
  struct Fetch {
    Ticket ticket = 0;
    PageRequest request{};
    CallId call = 0;  // 0 for the page that the window lacks.
  };

  struct Entry {
    std::string chat{};
    std::optional<Excerpt> excerpt{};
    std::optional<PageRequest>
        missing_page{};       // The first page, or a reload. Until it comes, the excerpt is a placeholder.
    Error refusal{};          // Why the server refused the missing page.
    bool met_outage = false;  // The client has been offline while the page was missing.
    std::deque<Call> calls{};
    std::optional<Fetch> fetch{};
    bool reported_loading = false;

    bool awaits_page() const { return missing_page && refusal.code.empty(); }
    bool loading() const { return !calls.empty() || (awaits_page() && !met_outage); }
  };

  bool online() const { return connection_.phase == Connection::Phase::online; }
  void advance(WindowId id, Entry& window);
  void fill_from_store(Entry& window);
  /// Nothing if the call needs the server.
  std::optional<Status> serve_from_store(Entry& window, const PageRequest& request);
  void start_fetch(WindowId id, Entry& window);
  void cancel_fetch(Entry& window);
  void on_answer(WindowId id, const Json& answer);
  void take_page(Entry& window, const PageRequest& request, Page page);
  void finish_call(Entry& window, const Status& outcome);
  void reload(Entry& window);

  Ledger& ledger_;
  Loader& loader_;
  Notices& notices_;
  const Connection& connection_;
  std::map<WindowId, Entry> windows_;
  std::map<CallId, Status> outcomes_;
  std::uint64_t last_id_ = 0;  // Of windows and calls alike.
};

}  // namespace bida::client
