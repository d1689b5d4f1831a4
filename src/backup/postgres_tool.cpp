#include "backup/postgres_tool.hpp"

#include <fcntl.h>
#include <libpq-fe.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <memory>

#include <iomanip>
#include <sstream>
#include "backup/copying.hpp"
#include "protocol/limits.hpp"

namespace bida::backup {
namespace {

constexpr std::size_t max_complaint_bytes = protocol::kib;

void add_database(const std::string& url, std::vector<std::string>& command, std::vector<std::string>& environment) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> parsed(PQconninfoParse(url.c_str(), nullptr),
                                                                              PQconninfoFree);
  if (!parsed) throw std::runtime_error("the PostgreSQL URL is not valid");
  // Of several hosts, the tool must choose the one that a node would. A later setting overrides an earlier one.
  std::ostringstream settings;
  settings << "connect_timeout=5 target_session_attrs=read-write";
  for (const PQconninfoOption* option = parsed.get(); option->keyword != nullptr; ++option) {
    const std::string keyword = option->keyword;
    if (option->val == nullptr) continue;
    if (keyword == "sslpassword") {
      throw std::runtime_error(command[0] + " would show sslpassword to other users; put it in a service file");
    }
    if (keyword == "password") {
      std::erase_if(environment, [](const std::string& variable) { return variable.starts_with("PGPASSWORD="); });
      environment.push_back(std::string("PGPASSWORD=") + option->val);
    } else {
      settings << ' ' << keyword << '=' << std::quoted(option->val, '\'');
    }
  }
  command.insert(command.begin() + 1, {"--no-password", "--dbname=" + settings.str()});
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

pid_t spawn_tool(std::vector<std::string>& command, std::vector<std::string>& environment, std::FILE* output,
                 const File& complaints) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, complaints.descriptor(), STDERR_FILENO);
  // It must not inherit the signals that this process has blocked.
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int cause = posix_spawnp(&child, command[0].c_str(), &actions, &attributes, pointers_to(command).data(),
                                 pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (cause == 0) return child;
  throw std::system_error(cause, std::generic_category(), "cannot run " + command[0] + ", which postgresql-client has");
}

using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

struct Pipe {
  Stream reading;
  Stream writing;
};

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot make a pipe");
  return {{::fdopen(ends[0], "r"), std::fclose}, {::fdopen(ends[1], "w"), std::fclose}};
}

void read_lines(std::FILE* stream, const std::function<void(std::string_view)>& on_line) {
  char* line = nullptr;
  const std::unique_ptr<char*, void (*)(char**)> owner(&line, [](char** buffer) { std::free(*buffer); });
  std::size_t capacity = 0;
  for (ssize_t length = 0; (length = ::getline(&line, &capacity, stream)) > 0;) {
    if (on_line) on_line({line, static_cast<std::size_t>(length)});
  }
  if (std::feof(stream) == 0) throw_errno("cannot read from a pipe");
}

/// Later lines may quote a row.
std::string first_complaint(const std::string& tool, const File& complaints) {
  const std::string text = complaints.read(0, max_complaint_bytes);
  if (text.empty()) return tool + " failed";
  const std::string line = text.substr(0, text.find('\n'));
  const bool tool_too_old = line.find("unsupported version") != std::string::npos;
  return tool_too_old ? line + "; use a pg_restore as new as the pg_dump that made the backup" : line;
}

}  // namespace

void run_postgres_tool(std::vector<std::string> command, const std::string& url, const std::stop_token& stop,
                       const std::function<void(std::string_view)>& on_line) {
  std::vector<std::string> environment;
  for (char** variable = environ; *variable != nullptr; ++variable) environment.emplace_back(*variable);
  if (!url.empty()) add_database(url, command, environment);
  const File complaints = File::scratch();
  Pipe output = make_pipe();
  const pid_t child = spawn_tool(command, environment, output.writing.get(), complaints);
  output.writing.reset();
  {
    Rollback end_tool([child] {
      ::kill(child, SIGKILL);
      ::waitpid(child, nullptr, 0);
    });
    // The child is reaped only afterwards, so that its number stays its own.
    const std::stop_callback interrupt(stop, [child] { ::kill(child, SIGTERM); });
    read_lines(output.reading.get(), on_line);
    siginfo_t ended{};
    ::waitid(P_PID, static_cast<id_t>(child), &ended, WEXITED | WNOWAIT);
    end_tool.keep();
  }
  int status = 0;
  if (::waitpid(child, &status, 0) == child && status == 0) return;
  fail_if_stopped(stop);
  throw std::runtime_error(first_complaint(command[0], complaints));
}

}  // namespace bida::backup
