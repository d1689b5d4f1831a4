#include "client/core/search.hpp"

#include <algorithm>

#include "client/core/message_json.hpp"

namespace bida::client {

std::string search_fields(const SearchQuery& query) {
  protocol::ObjectWriter frame;
  frame.string("text", query.text).integer("limit", std::min<std::uint64_t>(query.limit, protocol::max_integer));
  if (!query.chat.empty()) frame.string("chat", query.chat);
  if (!query.from.empty()) frame.string("from", query.from);
  if (!query.page.empty()) frame.string("page", query.page);
  return frame.take_fields();
}

SearchPage read_search_page(const Json& answer, std::string_view me) {
  SearchPage page{.next = text_of(answer["next"]),
                  .behind = answer["behind"].boolean(),
                  .behind_ms = answer["behindMs"].integer(),
                  .truncated = answer["truncated"].boolean()};
  for (const Json& result : answer["results"].items()) {
    page.results.push_back(read_message(result, result["chat"].string(), me));
    page.results.back().json = result.dump();
  }
  return page;
}

}  // namespace bida::client
