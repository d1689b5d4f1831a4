#pragma once

#include <string_view>

namespace bida::client {

/// The type that a name's extension stands for, in any case. It is "application/octet-stream" for an unknown one.
std::string_view media_type_of(std::string_view name);

}  // namespace bida::client
