#include "cli/serve/next_steps.hpp"

#include <fmt/core.h>

#include <cerrno>

#include <boost/algorithm/string/replace.hpp>
#include "cli/server_flags.hpp"
#include "cli/text.hpp"

namespace bida::cli {
namespace {

/// `word` as a shell must be given it.
std::string shell_word(const std::string& word) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:=@";
  if (word.find_first_not_of(plain) == std::string::npos) return word;
  return "'" + boost::replace_all_copy(printable(word), "'", R"('\'')") + "'";
}

/// This program, as it can be typed in the current folder.
std::string program_word() {
  const std::filesystem::path invoked = program_invocation_name;
  if (!invoked.has_parent_path()) return shell_word(invoked);
  const std::filesystem::path path = proximate(invoked);
  if (*path.begin() == "..") return shell_word(weakly_canonical(invoked));
  return shell_word(path.has_parent_path() ? path : "." / path);
}

}  // namespace

std::string listening_lines(const server::Settings& settings, const server::Addresses& addresses) {
  std::string text =
      fmt::format("Bida is listening on {}://{}\n", settings.tls ? "https" : "http", addresses.clients.str());
  if (addresses.metrics) text += fmt::format("Metrics are at http://{}/metrics\n", addresses.metrics->str());
  return text;
}

std::string next_steps(const server::Settings& settings, const server::Address& address) {
  const bool needs_url = settings.tls || address.str() != server::Address().str();
  const std::string url = needs_url ? " --url " + shell_word((settings.tls ? "wss://" : "ws://") + address.str()) : "";
  const bool needs_folder = settings.secret.empty() && settings.data != ServerFlags::default_data;
  const std::string data = needs_folder ? " --data " + shell_word(settings.data) : "";
  std::string text = "\n";
  if (settings.demo) text += "Open that address in a browser to chat, or to try to break it.\n";
  if (settings.demo)
    text += fmt::format("The console is at /admin. It takes the token from: {} token me --support{}\n", program_word(),
                        data);
  text += fmt::format(
      "To deliver a message, type this in another terminal, in this folder{3}:\n\n"
      "  {0} send user:bob 'Hello, Bob'{1} --token \"$({0} token alice{2})\"\n"
      "  {0} tail{1} --token \"$({0} token bob{2})\"\n\n",
      program_word(), url, data, settings.secret.empty() ? "" : ", with BIDA_SECRET set");
  if (settings.tls)
    text += "The URL needs a host that the certificate names. Add --ca-file if its issuer is your own.\n\n";
  return text;
}

}  // namespace bida::cli
