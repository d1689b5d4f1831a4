#pragma once

#include <string>

#include "client/core/ids.hpp"

namespace bida::cli {

using client::Claims;

/// What a token says about its holder. Throws CommandError if it is not a JWT that names a user.
Claims require_claims(const std::string& token);

}  // namespace bida::cli
