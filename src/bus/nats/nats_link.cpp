#include "bus/nats/nats_link.hpp"

#include <nats/nats.h>

#include <unordered_map>

namespace bida::bus {
namespace {

constexpr std::int64_t nats_timeout_ms = 3000;

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

/// The library's longer message may quote a URL, password and all.
void check_status(natsStatus status) {
  if (status != NATS_OK) throw NatsLink::Broken(natsStatus_GetText(status));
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

NatsLink::NatsLink(const std::vector<std::string>& urls, const std::string& name, OnMessage& on_message)
    : on_message_(on_message), handles_(std::make_unique<Handles>()) {
  natsOptions* options = nullptr;
  check_status(natsOptions_Create(&options));
  const Owned<natsOptions> owned(options, natsOptions_Destroy);
  std::vector<const char*> servers;
  servers.reserve(urls.size());
  for (const std::string& url : urls) servers.push_back(url.c_str());
  check_status(natsOptions_SetServers(options, servers.data(), static_cast<int>(servers.size())));
  check_status(natsOptions_SetName(options, name.c_str()));
  check_status(natsOptions_SetAllowReconnect(options, false));
  check_status(natsOptions_SetNoEcho(options, true));
  check_status(natsOptions_SetTimeout(options, nats_timeout_ms));
  check_status(natsOptions_SetWriteDeadline(options, nats_timeout_ms));
  // Or else each subscription would get a thread.
  check_status(natsOptions_UseGlobalMessageDelivery(options, true));
  natsConnection* connection = nullptr;
  check_status(natsConnection_Connect(&connection, options));
  handles_->connection.reset(connection);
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
