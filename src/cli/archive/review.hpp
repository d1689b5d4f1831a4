// The checks of an import that need more than one line: repeated ids, and the order of each chat's messages.
#pragma once

#include "cli/archive/gaps.hpp"
#include "cli/archive/spool.hpp"
#include "cli/stop.hpp"

namespace bida::cli::archive {

/// What is left to import.
struct Review {
  std::uint64_t messages = 0;
  std::uint64_t chats = 0;
  std::uint64_t exact_repeats = 0;           ///< Lines that were left out, since an earlier one says the same.
  std::uint64_t groups_without_members = 0;  ///< Those that have messages, and for which the input lists no members.
};

/// Takes what it refuses out of the spool.
Review review(Spool& spool, Gaps& gaps, Refusals& refusals, const Stop& stop);

}  // namespace bida::cli::archive
