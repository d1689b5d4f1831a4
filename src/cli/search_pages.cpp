#include "cli/search_pages.hpp"

#include <algorithm>
#include <thread>

namespace bida::cli {
namespace {

constexpr std::chrono::milliseconds pause_while_behind(200);

}  // namespace

SearchSummary follow_search(SearchQuery query, std::chrono::milliseconds index_wait,
                            const std::function<SearchPage(const SearchQuery&)>& ask,
                            const std::function<void(const std::vector<Message>&)>& show) {
  const std::size_t wanted = query.limit;
  SearchSummary summary;
  bool behind = false;
  bool truncated = false;
  do {
    query.limit = wanted - summary.found;
    SearchPage page = ask(query);
    while (page.behind && index_wait.count() > 0) {
      const std::chrono::milliseconds pause = std::min(index_wait, pause_while_behind);
      std::this_thread::sleep_for(pause);
      index_wait -= pause;
      page = ask(query);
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
