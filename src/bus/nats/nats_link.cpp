#include "bus/nats/nats_link.hpp"

#include <nats/nats.h>

#include <unordered_map>

#include <curl/curl.h>
#include "bus/nats/interrupter.hpp"
#include "protocol/error.hpp"
#include "protocol/json.hpp"

namespace bida::bus {
namespace {

constexpr std::int64_t nats_timeout_ms = 3000;

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

void check_status(natsStatus status) {
  if (status == NATS_OK) return;
  if (status == NATS_SECURE_CONNECTION_WANTED) throw NatsLink::Broken("the URL says tls://, but the server has no TLS");
  // The library's longer message names what is wrong with a certificate.
  throw NatsLink::Broken(status == NATS_SSL_ERROR ? nats_GetLastError(nullptr) : natsStatus_GetText(status));
}

/// A URL's user or password, as the library needs it. That decodes no % escapes, and puts credentials between the
/// quotes of a JSON string as they are.
std::string credential_from(const std::string& escaped) {
  const std::unique_ptr<char, void (*)(void*)> decoded(curl_easy_unescape(nullptr, escaped.c_str(), 0, nullptr),
                                                       curl_free);
  protocol::invariant(decoded != nullptr, "libcurl has memory for a password");
  std::string quoted;
  protocol::append_quoted(quoted, decoded.get());
  return quoted.substr(1, quoted.size() - 2);
}

/// Takes `USER:PASSWORD`, or a token.
void set_credentials(natsOptions* options, const std::string& credentials) {
  const std::size_t colon = credentials.find(':');
  const std::string user = credential_from(credentials.substr(0, colon));
  const std::string password = colon == std::string::npos ? "" : credential_from(credentials.substr(colon + 1));
  if (!password.empty()) {
    check_status(natsOptions_SetUserInfo(options, user.c_str(), password.c_str()));
  } else if (!user.empty()) {
    check_status(natsOptions_SetToken(options, user.c_str()));
  }
}

void set_address(natsOptions* options, std::string_view url) {
  // Left to the library, a URL's tls:// would not require TLS.
  const bool tls = url.starts_with("tls://");
  for (const std::string_view scheme : {"tls://", "nats://"}) {
    if (url.starts_with(scheme)) url.remove_prefix(scheme.size());
  }
  // The last @ ends the credentials, so a password may hold @, / and : unescaped.
  if (const std::size_t at = url.rfind('@'); at != std::string_view::npos) {
    set_credentials(options, std::string(url.substr(0, at)));
    url.remove_prefix(at + 1);
  }
  check_status(natsOptions_SetURL(options, ("nats://" + std::string(url)).c_str()));
  check_status(natsOptions_SetSecure(options, tls));
  check_status(natsOptions_SetIgnoreDiscoveredServers(options, true));
}

void pass_on(natsConnection* /*connection*/, natsSubscription* /*subscription*/, natsMsg* message, void* on_message) {
  const Owned<natsMsg> owned(message, natsMsg_Destroy);
  const std::string_view payload(natsMsg_GetData(message), static_cast<std::size_t>(natsMsg_GetDataLength(message)));
  (*static_cast<NatsLink::OnMessage*>(on_message))(payload);
}

}  // namespace

struct NatsLink::Handles {
  Owned<natsConnection> connection{nullptr, natsConnection_Destroy};
  std::unordered_map<std::string, Owned<natsSubscription>> subscriptions;
};

NatsLink::NatsLink(std::string_view url, const std::string& name, OnMessage& on_message)
    : on_message_(on_message), handles_(std::make_unique<Handles>()) {
  natsOptions* options = nullptr;
  check_status(natsOptions_Create(&options));
  const Owned<natsOptions> owned(options, natsOptions_Destroy);
  set_address(options, url);
  check_status(natsOptions_SetName(options, name.c_str()));
  check_status(natsOptions_SetAllowReconnect(options, false));
  check_status(natsOptions_SetNoEcho(options, true));
  check_status(natsOptions_SetTimeout(options, nats_timeout_ms));
  check_status(natsOptions_SetWriteDeadline(options, nats_timeout_ms));
  // Or else each subscription would get a thread.
  check_status(natsOptions_UseGlobalMessageDelivery(options, true));
  natsConnection* connection = nullptr;
  // The library's timeout does not cover the TLS handshake, which it makes on a blocking socket.
  const Interrupter interrupter{std::chrono::milliseconds(nats_timeout_ms)};
  const natsStatus status = natsConnection_Connect(&connection, options);
  handles_->connection.reset(connection);
  check_status(status != NATS_OK && interrupter.has_fired() ? NATS_TIMEOUT : status);
}

// Closed first, so that the subscriptions have nothing to say to a server that may not be listening.
NatsLink::~NatsLink() {
  natsConnection_Close(handles_->connection.get());
}

void NatsLink::subscribe(const std::string& subject) {
  if (handles_->subscriptions.contains(subject)) return;
  natsSubscription* made = nullptr;
  check_status(natsConnection_Subscribe(&made, handles_->connection.get(), subject.c_str(), pass_on, &on_message_));
  handles_->subscriptions.emplace(subject, Owned<natsSubscription>(made, natsSubscription_Destroy));
}

void NatsLink::unsubscribe(const std::string& subject) {
  handles_->subscriptions.erase(subject);
}

void NatsLink::publish(const std::string& subject, std::string_view payload) {
  check_status(natsConnection_Publish(handles_->connection.get(), subject.c_str(), payload.data(),
                                      static_cast<int>(payload.size())));
}

void NatsLink::flush() {
  check_status(natsConnection_FlushTimeout(handles_->connection.get(), nats_timeout_ms));
}

void NatsLink::stop_library() {
  nats_CloseAndWait(nats_timeout_ms);
}

}  // namespace bida::bus
