#include "cli/search_pages.hpp"

#include <algorithm>
#include <thread>

namespace bida::cli {
namespace {

constexpr std::chrono::milliseconds first_pause_while_behind(200);

}  // namespace

SearchSummary follow_search(SearchQuery query, std::chrono::milliseconds index_wait,
                            const std::function<SearchPage(const SearchQuery&)>& ask,
                            const std::function<void(const std::vector<Message>&)>& show) {
  using std::chrono::steady_clock;
  const auto began = steady_clock::now();
  const std::size_t wanted = query.limit;
  SearchSummary summary;
  bool behind = false;
  bool truncated = false;
  do {
    query.limit = wanted - summary.found;
    SearchPage page;
    for (auto pause = first_pause_while_behind;; pause *= 2) {
      const auto asked_at = steady_clock::now();
      page = ask(query);
      // A message that was sent after this search began is not one that it misses.
      if (page.behind_ms && std::chrono::milliseconds(*page.behind_ms) < asked_at - began) page.behind = false;
      if (!page.behind || steady_clock::now() >= began + index_wait) break;
      std::this_thread::sleep_until(std::min(steady_clock::now() + pause, began + index_wait));
    }
    show(page.results);
    summary.found += page.results.size();
    behind |= page.behind;
    truncated |= page.truncated;
    query.page = page.next;
  } while (!query.page.empty() && summary.found < wanted);

  summary.next = query.page;
  if (behind) summary.warnings.emplace_back("the search index is behind, so matches may be missing; try again soon");
  if (truncated) {
    summary.warnings.emplace_back("only your most recent chats were searched; an older one can be searched by itself");
  }
  return summary;
}

}  // namespace bida::cli
