#pragma once

#include <array>
#include <memory>

#include "cli/command.hpp"

namespace bida::cli {

struct CommandType {
  std::unique_ptr<Command> (*make)();
  std::string_view name;
  std::string_view summary;   ///< One line for the list of commands.
  std::string_view epilogue;  ///< Ends the command's --help: details and examples.
};

template <class T>
std::unique_ptr<Command> make_command() {
  return std::make_unique<T>();
}

// Each is defined in the file named after it.
extern const CommandType serve_command, token_command, backup_command, restore_command, check_command, migrate_command,
    bench_command, send_command, tail_command, chat_command, download_command, search_command, trace_command,
    import_command, export_command;

/// In the order of --help: the server's side, then the clients.
inline constexpr std::array all_commands{&serve_command,    &token_command,   &backup_command, &restore_command,
                                         &check_command,    &migrate_command, &import_command, &export_command,
                                         &bench_command,    &send_command,    &tail_command,   &chat_command,
                                         &download_command, &search_command,  &trace_command};

/// Runs the command that `words` name, or prints the help or the version. Throws a usage CommandError for the first
/// mistake in the words, the environment or the config file. No error repeats a value, which may be a secret.
Exit run_command_line(const std::vector<std::string>& words);

}  // namespace bida::cli
