#include <openssl/crypto.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <exception>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "cli/help.hpp"
#include "cli/posix.hpp"
#include "cli/settings.hpp"
#include "cli/text.hpp"

namespace bida::cli {
namespace {

Commands all_commands() {
  Commands commands;
  // The server's side.
  commands.push_back(make_serve());
  commands.push_back(make_token());
  commands.push_back(make_backup());
  commands.push_back(make_restore());
  commands.push_back(make_check());
  commands.push_back(make_migrate());
  commands.push_back(make_bench());

  // Clients.
  commands.push_back(make_send());
  commands.push_back(make_tail());
  commands.push_back(make_chat());
  commands.push_back(make_trace());
  return commands;
}

Command& find_command(const Commands& commands, const std::string& name) {
  std::vector<std::string> names;
  for (const auto& command : commands) {
    if (command->about().name == name) return *command;
    names.emplace_back(command->about().name);
  }
  const std::string problem = name.starts_with('-')
                                  ? "expected a command before " + mention(name.substr(0, name.find('=')))
                                  : "unknown command " + mention(name) + suggestion(name, names);
  throw CommandError(Exit::usage, problem + "; see 'bida --help'");
}

Exit print_and_succeed(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  return Exit::ok;
}

Exit run_command(const Commands& commands, Command& command, const std::vector<std::string>& words) {
  const Flags flags = flags_of(command);
  const std::string name(command.about().name);
  try {
    const std::optional<Arguments> arguments = parse_arguments(flags, words);
    if (!arguments) return print_and_succeed(command_help(command.about(), flags));
    apply_settings(commands, name, flags, *arguments);
  } catch (const CommandError& error) {
    throw CommandError(error.status(), error.what() + ("; see 'bida " + name + " --help'"));
  }
  return command.run();
}

Exit run_program(const std::vector<std::string>& words) {
  const Commands commands = all_commands();
  if (words.empty()) {
    std::fputs(program_help(commands).c_str(), stderr);
    return Exit::usage;
  }
  if (words[0] == "--version") return print_and_succeed("bida " BIDA_VERSION "\n");
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    if (words.size() == 1) return print_and_succeed(program_help(commands));
    return run_command(commands, find_command(commands, words[1]), {"--help"});
  }
  return run_command(commands, find_command(commands, words[0]), {words.begin() + 1, words.end()});
}

}  // namespace
}  // namespace bida::cli

int main(int argc, char** argv) {
  using bida::cli::Exit;
  // A closed pipe or socket is an error of the write that meets it, not the end of the process.
  std::signal(SIGPIPE, SIG_IGN);
  bida::cli::reserve_standard_descriptors();
  // Once libnats 3.4 has used TLS, it frees a list of OpenSSL's at exit. OpenSSL's own clean-up would free it again.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  try {
    return static_cast<int>(bida::cli::run_program({argv + 1, argv + argc}));
  } catch (const bida::cli::CommandError& error) {
    bida::cli::report(error.what());
    return static_cast<int>(error.status());
  } catch (const std::exception& error) {
    bida::cli::report(error.what());
    return static_cast<int>(Exit::failure);
  }
}
