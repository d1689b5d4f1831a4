#include "cli/default_state.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <cctype>
#include <functional>

#include "cli/command.hpp"
#include "cli/posix.hpp"

namespace bida::cli {
namespace {

bool fits_file_name(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return byte >= 0x80 || std::isalnum(byte) != 0 || std::string_view("-_.:@").find(c) != std::string_view::npos;
}

// Ids may hold slashes. The checksum keeps apart those that differ only in what is replaced.
std::string as_file_name(std::string_view id) {
  std::string name(id);
  std::replace_if(name.begin(), name.end(), std::not_fn(fits_file_name), '_');
  if (name == id) return name;
  boost::crc_32_type checksum;
  checksum.process_bytes(id.data(), id.size());
  return fmt::format("{}~{:08x}", name, checksum.checksum());
}

std::filesystem::path state_home() {
  if (std::string folder = environment_value("XDG_STATE_HOME"); folder.starts_with('/')) return folder;
  const std::filesystem::path home = environment_value("HOME");
  if (home.empty()) throw_usage("HOME is not set, so --state must name a file");
  return home / ".local" / "state";
}

}  // namespace

std::filesystem::path default_state(std::string_view url, std::string_view user, std::string_view command) {
  const std::filesystem::path root = state_home() / "bida";
  const std::filesystem::path folder = root / as_file_name(url.substr(url.find("://") + 3));
  std::error_code error;
  if (std::filesystem::create_directories(folder, error)) {
    std::filesystem::permissions(root, std::filesystem::perms::owner_all, error);
  }
  if (error) {
    throw std::runtime_error(
        fmt::format("cannot make {}: {}; name a file with --state", folder.string(), error.message()));
  }
  return folder / fmt::format("{}.{}.db", as_file_name(user), command);
}

}  // namespace bida::cli
