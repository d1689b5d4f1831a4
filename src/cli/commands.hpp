#pragma once

#include <memory>

#include "cli/command.hpp"

// Each is defined in the file named after its command, and listed in main.cpp.
namespace bida::cli {

std::unique_ptr<Command> make_serve();
std::unique_ptr<Command> make_token();
std::unique_ptr<Command> make_migrate();
std::unique_ptr<Command> make_backup();
std::unique_ptr<Command> make_restore();
std::unique_ptr<Command> make_check();
std::unique_ptr<Command> make_bench();
std::unique_ptr<Command> make_send();
std::unique_ptr<Command> make_tail();
std::unique_ptr<Command> make_chat();
std::unique_ptr<Command> make_trace();

}  // namespace bida::cli
