#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

namespace bida::cli::archive {

/// Standard error during a long job. A terminal gets one line that changes in place, and a log gets a new line every
/// few seconds. Any thread may call it.
class Progress {
 public:
  /// Words how far a step has come, given the seconds since it began. It is called on a thread of its own.
  using Wording = std::function<std::string(double seconds)>;

  /// Shows one step of the job for as long as it lives.
  class Step {
   public:
    Step(Progress& progress, Wording wording);
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;
    ~Step();

   private:
    Progress& progress_;
    std::jthread ticker_;
  };

  Progress();

  /// Writes a line that stays. `text` may hold any bytes.
  void note(std::string_view text);

 private:
  void show(std::string_view text);
  void erase_line();

  std::mutex mutex_;
  bool is_terminal_;
  bool has_line_ = false;
};

}  // namespace bida::cli::archive
