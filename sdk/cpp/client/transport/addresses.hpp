#pragma once

#include <set>
#include <string>

namespace bida::client {

/// The IP addresses of this machine's running interfaces. They change when it joins or leaves a network or a VPN.
std::set<std::string> local_addresses();

}  // namespace bida::client
