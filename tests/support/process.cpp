#include "support/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <system_error>
#include <thread>

namespace bida::test {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

bool limit_file_size(pid_t pid, bool limited) {
  rlimit limit{};
  if (::prlimit(pid, RLIMIT_FSIZE, nullptr, &limit) != 0) return false;
  limit.rlim_cur = limited ? 0 : limit.rlim_max;
  return ::prlimit(pid, RLIMIT_FSIZE, &limit, nullptr) == 0;
}

}  // namespace

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "bida-test-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), "mkdtemp");
  path_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Process::Process(std::vector<std::string> command, std::vector<std::string> environment,
                 const std::filesystem::path& output) {
  const auto arguments = pointers_to(command);
  const auto variables = pointers_to(environment);
  const int file = ::open(output.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
  pid_ = file < 0 ? -1 : ::fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start " + command.front());
  if (pid_ == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGXFSZ, SIG_IGN);  // Lets FullDisk fail its writes instead of killing it.
    ::dup2(file, STDOUT_FILENO);
    ::dup2(file, STDERR_FILENO);
    ::execve(arguments.front(), arguments.data(), variables.data());
    ::_exit(EXIT_FAILURE);
  }
  ::close(file);
}

Process::~Process() {
  end(SIGKILL);
}

bool Process::running() {
  if (pid_ != 0 && ::waitpid(pid_, nullptr, WNOHANG) != 0) pid_ = 0;
  return pid_ != 0;
}

void Process::end(int signal) {
  if (!running()) return;
  ::kill(pid_, signal);
  ::waitpid(pid_, nullptr, 0);
  pid_ = 0;
}

FullDisk::FullDisk(pid_t pid) : pid_(pid) {
  std::signal(SIGXFSZ, SIG_IGN);
  if (!limit_file_size(pid_, true)) throw std::system_error(errno, std::generic_category(), "prlimit");
}

FullDisk::~FullDisk() {
  limit_file_size(pid_, false);
}

}  // namespace bida::test
