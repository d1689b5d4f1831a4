#pragma once

#include <sys/resource.h>
#include <unistd.h>

namespace bida::store {

/// Makes the calling thread `niceness` nicer than the process for good, so that requests go first on a shared core.
/// Unlike the idle scheduling class, this cannot starve it.
inline void lower_thread_priority(int niceness) {
  const auto thread = static_cast<id_t>(gettid());
  setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, static_cast<id_t>(getpid())) + niceness);
}

}  // namespace bida::store
