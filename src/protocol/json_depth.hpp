#pragma once

#include <cstddef>
#include <string_view>

namespace bida::protocol {

/// Far above the limit on `data`, so that a request which nests too deep gets its own error instead of ending the
/// connection; and low enough for the stack.
inline constexpr std::size_t max_json_depth = 512;
/// The `why` of Json::parse for text that nests deeper than that: it is past a limit, rather than malformed.
inline constexpr std::string_view json_too_deep = "it nests far past the limit on `data`";

}  // namespace bida::protocol
