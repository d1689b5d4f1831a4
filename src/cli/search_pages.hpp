#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "bida/types.hpp"

// Paging through a search, for `bida search` and for /search in `bida chat`.
namespace bida::cli {

/// An index is normally under a second behind.
inline constexpr std::chrono::milliseconds usual_index_wait = std::chrono::seconds(2);

struct SearchSummary {
  std::size_t found = 0;
  std::string next;  ///< Empty if the search has reached its end.
  /// A sentence for each reason why matches may be missing.
  std::vector<std::string> warnings;
};

/// Follows `next` until it has given SearchQuery::limit results to `show`, or the search ends. While the index is
/// behind it asks for the same page again, until `index_wait` has passed.
SearchSummary follow_search(SearchQuery query, std::chrono::milliseconds index_wait,
                            const std::function<SearchPage(const SearchQuery&)>& ask,
                            const std::function<void(const std::vector<Message>&)>& show);

}  // namespace bida::cli
