#pragma once

// What all rules have in common. A rule is the apply() for one type of request, which its feature's requests.hpp
// declares. It either refuses and changes nothing, or makes all its changes and gives the fields of the `ok`. A query
// changes nothing, except that it forwards large groups.
//
// A rule reads what it needs as it goes, and says so nowhere else. A store may rehearse it, as store/source.hpp
// describes, so it has no effect but on its State.

#include <string>

#include "chat/decide.hpp"

namespace bida::chat {

struct Context {
  State& state;
  const Policy& policy;
  const Actor& actor;
  const std::string& id;  ///< the request's
  // Only a query has these.
  QueryMemory* memory = nullptr;
  Findings* findings = nullptr;
};

/// An `ok` with no fields of its own.
inline Outcome done() {
  return std::string();
}

inline protocol::Error over_limit(const std::string& what, std::uint64_t limit) {
  return {protocol::ErrorCode::too_large, "the limit of " + std::to_string(limit) + " " + what + " is reached"};
}

inline protocol::Error admins_only() {
  return {protocol::ErrorCode::forbidden, "this needs an admin token, without `as`"};
}

inline protocol::Error staff_only() {
  return {protocol::ErrorCode::forbidden, "this needs an admin or a support token, without `as`"};
}

inline protocol::Error members_only() {
  return {protocol::ErrorCode::forbidden, "only a member can read, mute or clear a group; use `as`"};
}

}  // namespace bida::chat
