// A search's request and answer, to and from JSON.
#pragma once

#include <string>
#include <string_view>

#include "bida/types.hpp"
#include "protocol/json.hpp"

namespace bida::client {

/// The fields of the `search` query but for `type` and `id`, for ObjectWriter::fields(). They are not checked.
std::string search_fields(const SearchQuery& query);
SearchPage read_search_page(const protocol::Json& answer, std::string_view me);

}  // namespace bida::client
