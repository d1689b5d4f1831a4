#pragma once

#include <sqlite3.h>

#include <atomic>
#include <cstdint>

namespace bida::test {

/// Counts the instructions that SQLite runs, on any thread, for the databases that are opened while it lives.
class WorkMeter {
 public:
  WorkMeter() { sqlite3_auto_extension(reinterpret_cast<void (*)()>(attach)); }
  WorkMeter(const WorkMeter&) = delete;
  WorkMeter& operator=(const WorkMeter&) = delete;
  ~WorkMeter() { sqlite3_reset_auto_extension(); }

  /// Since the last call.
  static std::int64_t take() { return instructions_.exchange(0); }

 private:
  static int attach(sqlite3* connection, char** /*error*/, const sqlite3_api_routines* /*api*/) {
    const auto on_finished = [](unsigned, void*, void* statement, void*) {
      instructions_ += sqlite3_stmt_status(static_cast<sqlite3_stmt*>(statement), SQLITE_STMTSTATUS_VM_STEP, 1);
      return 0;
    };
    return sqlite3_trace_v2(connection, SQLITE_TRACE_PROFILE, on_finished, nullptr);
  }

  static inline std::atomic<std::int64_t> instructions_ = 0;
};

}  // namespace bida::test
