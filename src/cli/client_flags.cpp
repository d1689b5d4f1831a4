#include "cli/client_flags.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

#include <algorithm>
#include <boost/crc.hpp>
#include <cctype>
#include "cli/posix.hpp"
#include "cli/text.hpp"

namespace bida::cli {
namespace {

constexpr std::size_t token_file_limit_bytes = std::size_t{16} * 1024;

// `bida serve` prints its address as http:// or https://, and people paste that.
std::string websocket_url(std::string_view url) {
  while (url.ends_with('/')) url.remove_suffix(1);
  if (url.starts_with("http://") || url.starts_with("https://")) return "ws" + std::string(url.substr(4));
  if (!url.starts_with("ws://") && !url.starts_with("wss://"))
    throw std::invalid_argument("expected ws://HOST:PORT or wss://HOST:PORT");
  return std::string(url);
}

std::string read_token_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(token_file_limit_bytes, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad()) {
    const std::string cause = std::generic_category().message(errno);
    throw_usage("cannot read the file named by --token-file: " + cause);
  }
  text.resize(static_cast<std::size_t>(file.gcount()));
  return std::string(trim(without_byte_order_mark(text)));
}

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

/// $XDG_STATE_HOME/bida/SERVER/USER.COMMAND.db, whose folder is made if absent. Each command is a device of its own,
/// so that one user's `tail`, `send` and `chat` can run side by side.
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

std::string outage_text(const std::string& url, const Connection& connection) {
  const auto& [code, message] = connection.reason;
  if (code == "storage") return "not receiving: " + message;
  if (code == "revoked") return "the token was revoked: " + message;
  if (code == "too_many_connections") {
    const auto delay = std::chrono::ceil<std::chrono::seconds>(connection.retry_in);
    return fmt::format("disconnected: {}; trying again in {} s", message, delay.count());
  }
  return fmt::format("waiting for the server at {}: {}", url, message);
}

}  // namespace

void ClientFlags::describe(Flags& flags) {
  describe_server(flags);
  flags.text("state", "FILE", state_,
             "This device's database, for one process at a time (default: a file for each server, user and command "
             "under ~/.local/state/bida)");
}

void ClientFlags::describe_server(Flags& flags) {
  const auto set_url = [this](const std::string& value) { url_ = websocket_url(value); };
  flags.custom("url", "URL", set_url, "The server's address").shown_default = url_;
  flags.text("ca-file", "FILE", ca_file_, "For wss://: trust the certificates in this PEM file, and not the system's");
  flags.text("token", "TOKEN", token_,
             "Who you are: see 'bida token'. Other users can read a flag, but not BIDA_TOKEN");
  flags.text("token-file", "FILE", token_file_,
             "Read the token from a file instead, and again whenever it is about to expire");
}

std::string ClientFlags::token() const {
  return token_file_.empty() ? std::string(trim(token_)) : read_token_file(token_file_);
}

client::Claims ClientFlags::claims() const {
  if (token_.empty() && token_file_.empty()) {
    throw_usage("a token is needed: pass --token or set BIDA_TOKEN ('bida token USER' makes one)");
  }
  const Result<client::Claims> claims = client::read_claims(token());
  if (!claims) throw CommandError(Exit::unauthorized, claims.error().message);
  return *claims;
}

client::Endpoint ClientFlags::endpoint() const {
  Result<client::Endpoint> endpoint = client::parse_endpoint(url_, ca_file_);
  if (!endpoint) fail_with(endpoint.error());
  return *std::move(endpoint);
}

std::unique_ptr<client::Transport> ClientFlags::transport() const {
  return std::make_unique<client::Transport>(endpoint());
}

client::Downloader::Source ClientFlags::http_source() const {
  const auto give_token = [this](const std::string&, const Wait&) -> Result<std::string> { return token(); };
  const auto on_delay = [say = outage_reporter(report)](const Error& cause) {
    say({.phase = Connection::Phase::waiting, .reason = cause});
  };
  return {endpoint(), give_token, on_delay};
}

Client ClientFlags::open(std::string_view command, Options options) const {
  const std::string user = claims().user;
  options.url = url_;
  options.ca_file = ca_file_;
  options.state = state_.empty() ? default_state(url_, user, command) : std::filesystem::path(state_);
  options.token = [flags = *this] { return flags.token(); };
  options.device = fmt::format("bida {}", command);
  Result<Client> client = Client::open(std::move(options));
  if (!client) fail_with(client.error());
  return *std::move(client);
}

std::function<void(const Connection&)> ClientFlags::outage_reporter(std::function<void(std::string_view)> say) const {
  return [this, say = std::move(say), reported = std::optional<std::string>(),
          was_online = false](const Connection& now) mutable {
    was_online |= now.phase == Connection::Phase::online;
    if (now.reason.code == "certificate" && !was_online) fail_with(now.reason);
    if (now.reason.code == "token_expired" && token_file_.empty()) fail_with(now.reason);
    if (now.phase == Connection::Phase::waiting && reported != now.reason.code) {
      reported = now.reason.code;
      say(outage_text(url_, now));
    } else if (now.phase == Connection::Phase::online && reported) {
      reported.reset();
      say("connected to " + url_);
    }
  };
}

void fail_with(const Error& error) {
  if (error.code == "token_expired") {
    throw CommandError(Exit::unauthorized, "the token has expired: get a new one, or use --token-file to renew it");
  }
  if (error.code == "unauthorized" || error.code == "banned" || error.code == "revoked") {
    throw CommandError(Exit::unauthorized, "the server does not accept the token: " + error.message);
  }
  if (error.code == "certificate") {
    throw CommandError(Exit::failure, error.message + "; check the host in --url, or name the issuer with --ca-file");
  }
  if (error.code == "state_in_use" || error.code == "wrong_user") {
    throw CommandError(Exit::failure, error.message + "; give this one a file of its own with --state");
  }
  throw CommandError(Exit::failure, error.message);
}

const std::string& require_chat_name(const std::string& chat) {
  std::string_view id = chat;
  const std::string_view kind = take_until(id, ':');
  if ((kind != "user" && kind != "group") || id.empty()) throw std::invalid_argument("expected user:ID or group:ID");
  return chat;
}

}  // namespace bida::cli
