#include <mimalloc.h>

namespace bida::cli {
namespace {

/// By default, memory that one batch has freed goes back to the kernel before the next batch takes it again.
constexpr long freed_memory_kept_ms = 2000;

[[gnu::constructor]] void tune_allocator() {
  mi_option_set(mi_option_decommit_delay, freed_memory_kept_ms);
}

}  // namespace
}  // namespace bida::cli
