#include "cli/serve/hook_flags.hpp"

#include <algorithm>

#include "cli/text.hpp"
#include "hooks/http_client.hpp"
#include "hooks/signing.hpp"
#include "hooks/webhook.hpp"
#include "tls/context.hpp"

namespace bida::cli {
namespace {

constexpr std::string_view secret_recipe = "export BIDA_WEBHOOK_SECRET=whsec_$(openssl rand -base64 32)";

/// The URL is not quoted, since it may hold credentials.
void check_hook_url(const std::string& flag, const std::string& url) {
  if (url.empty() || hooks::is_http_url(url)) return;
  throw CommandError(Exit::usage, flag + ": expected an http or https URL, like https://app.example/bida");
}

/// libcurl would read the file only at the first call.
void check_hook_certificates(const std::string& file) {
  try {
    tls::load_trust(file);
  } catch (const std::runtime_error& error) {
    throw CommandError(Exit::usage, "--webhook-ca: " + printable(error.what()));
  }
}

std::vector<std::string> keys_in(const std::vector<std::string>& secrets) {
  std::vector<std::string> keys;
  for (const std::string& secret : secrets) {
    std::optional<std::string> key = hooks::key_in(secret);
    if (!key) {
      throw CommandError(Exit::usage, "--webhook-secret: expected whsec_ and 24 to 64 bytes in base64; make one with " +
                                          std::string(secret_recipe));
    }
    keys.push_back(std::move(*key));
  }
  return keys;
}

}  // namespace

void HookFlags::describe(Flags& flags) {
  flags.text("webhook-url", "URL", hooks_.webhook_url, "Tell your back end here of messages and members");
  flags.list("webhook-types", "TYPE", types_, "Only these webhooks, like message.unread");
  flags.list("webhook-secret", "SECRET", secrets_, "Signs webhooks and checks: whsec_... Prefer BIDA_WEBHOOK_SECRET");
  flags.duration("push-after", hooks_.push_after, "Send message.unread for a message that is unread for this long",
                 std::chrono::milliseconds(0));
  flags.duration("webhook-retention", hooks_.webhook_retention, "Give up on a webhook after this long");
  flags.duration("webhook-timeout", hooks_.webhook_timeout, "The wait for the answer to a webhook");
  flags.text("webhook-ca", "FILE", hooks_.ca_file, "Verify https webhooks and checks against these certificates");
  flags.text("check-url", "URL", hooks_.check_url,
             "Ask your back end here before a user's send, edit, reaction or group request");
  flags.duration("check-timeout", hooks_.check_timeout, "The wait for the answer to a check");
  const auto set_outage = [this](const std::string& value) {
    if (value != "block" && value != "allow") throw std::invalid_argument("expected block or allow");
    hooks_.outage_allows = value == "allow";
  };
  flags.custom("check-outage", "WHAT", set_outage, "block or allow a request whose check fails").shown_default =
      "block";
}

chat::HookTypes HookFlags::chosen_types() const {
  for (const std::string& type : types_) {
    if (std::ranges::find(hooks::webhook_types, type) != hooks::webhook_types.end()) continue;
    std::string known;
    for (const std::string_view name : hooks::webhook_types) known.append(known.empty() ? "" : ", ").append(name);
    throw CommandError(Exit::usage, "--webhook-types: there is no " + printable(type) + "; expected some of " + known);
  }
  chat::HookTypes chosen;
  for (std::size_t index = 0; index < hooks::webhook_types.size(); ++index) {
    const bool listed = std::ranges::find(types_, hooks::webhook_types.at(index)) != types_.end();
    if (listed || types_.empty()) chosen.add(static_cast<chat::HookType>(index));
  }
  return chosen;
}

void HookFlags::apply_to(server::Settings& settings) const {
  check_hook_url("--webhook-url", hooks_.webhook_url);
  check_hook_url("--check-url", hooks_.check_url);
  if (secrets_.empty() && (!hooks_.webhook_url.empty() || !hooks_.check_url.empty())) {
    throw CommandError(Exit::usage, "webhooks and checks are signed, so they need --webhook-secret; make one with " +
                                        std::string(secret_recipe));
  }
  if (!hooks_.ca_file.empty()) check_hook_certificates(hooks_.ca_file);
  const chat::HookTypes types = chosen_types();
  if (types.has(chat::HookType::unread) && hooks_.push_after >= hooks_.webhook_retention) {
    throw CommandError(Exit::usage, "--push-after must be shorter than --webhook-retention");
  }
  settings.hooks = hooks_;
  settings.hooks.keys = keys_in(secrets_);
  if (!hooks_.webhook_url.empty()) settings.engine.policy.hooks = types;
}

}  // namespace bida::cli
