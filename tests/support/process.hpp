// Scratch folders, child processes and waiting, for tests that use the real thing.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace bida::test {

/// The bound on every wait. Only a failing test gets near it.
inline constexpr std::chrono::seconds patience(90);

/// Polls until `condition` holds, and returns whether it did within `patience`.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

std::string read_file(const std::filesystem::path& path);

/// A fresh folder, deleted with this object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// A child that is killed with this object, or when the thread that started it dies.
class Process {
 public:
  /// `environment` holds all of its NAME=VALUE pairs. Both of its outputs go to the file `output`.
  Process(std::vector<std::string> command, std::vector<std::string> environment, const std::filesystem::path& output);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  bool running();
  /// Sends the signal, and waits until the child has ended.
  void end(int signal);

 private:
  pid_t pid_ = 0;
};

/// While this lives, that process (0 for this one) fails every write to a file, as on a full disk.
class FullDisk {
 public:
  explicit FullDisk(pid_t pid = 0);
  FullDisk(const FullDisk&) = delete;
  FullDisk& operator=(const FullDisk&) = delete;
  ~FullDisk();

 private:
  pid_t pid_;
};

}  // namespace bida::test
