#pragma once

#include <string>

#include "server/server.hpp"

namespace bida::cli {

/// Where a server that has just started listens. Scripts read the first line.
std::string listening_lines(const server::Settings& settings, const server::Addresses& addresses);
/// For a person: the commands that deliver a first message through it.
std::string next_steps(const server::Settings& settings, const server::Address& address);

}  // namespace bida::cli
