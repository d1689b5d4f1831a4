#pragma once

#include <cstddef>

#include "server/server.hpp"

namespace bida::server {

/// Beyond the clients' share, so that a server that is full can still say so.
inline constexpr std::size_t metrics_sockets = 4;

/// How the process's file descriptors are shared out, so that a crowd of sockets never leaves the store without one.
struct Descriptors {
  std::size_t tables;
  std::size_t sockets;
};

/// Raises the limit on open files as far as it may first. Throws one clear line if that leaves no room for a client.
Descriptors share_descriptors(const Settings& settings);

}  // namespace bida::server
