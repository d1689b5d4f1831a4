#pragma once

// Lines on standard error, from any thread. Tokens, secrets and message text never go here.

#include <string_view>

namespace bida::server {

void log_info(std::string_view line);
void log_error(std::string_view line);

}  // namespace bida::server
