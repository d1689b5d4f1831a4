#include <openssl/crypto.h>

#include <csignal>
#include <exception>

#include "cli/commands.hpp"
#include "cli/posix.hpp"
#include "cli/text.hpp"

int main(int argc, char** argv) {
  using bida::cli::Exit;
  // A closed pipe or socket is an error of the write that meets it, not the end of the process.
  std::signal(SIGPIPE, SIG_IGN);
  bida::cli::reserve_standard_descriptors();
  // Once libnats 3.4 has used TLS, it frees a list of OpenSSL's at exit. OpenSSL's own clean-up would free it again.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  try {
    return static_cast<int>(bida::cli::run_command_line({argv + 1, argv + argc}));
  } catch (const bida::cli::CommandError& error) {
    bida::cli::report(error.what());
    return static_cast<int>(error.status());
  } catch (const std::exception& error) {
    bida::cli::report(error.what());
    return static_cast<int>(Exit::failure);
  }
}
