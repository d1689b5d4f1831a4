#include "bench/busy/kinds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "bench/admin.hpp"
#include "bench/checker.hpp"
#include "protocol/json.hpp"
#include "protocol/limits.hpp"

namespace bida::bench {
namespace {

constexpr protocol::Limits default_limits;
constexpr std::size_t reactions_per_user = 20;
/// About twice as many as one `watch` may name.
constexpr std::size_t most_watched_contacts = 500;

std::vector<std::string> names_of(const Target& target, std::size_t first, std::size_t count) {
  std::vector<std::string> names;
  for (std::size_t user = first; user < first + count; ++user) names.push_back(target.name_of(user));
  return names;
}

std::string stamped_text(std::uint64_t number, std::size_t bytes) {
  std::string text;
  Stamp{0, number, Clock::now()}.write(text, bytes);
  return text;
}

/// Makes a group of the planned size that the busy user owns, and gives its chat.
std::string make_large_group(const Stage& stage) {
  const std::string create =
      create_group_request(stage.target.prefix, names_of(stage.target, 0, stage.plan.group_size));
  stage.admin.ask(fmt::format(R"({},"owner":"{}")", create, stage.target.name_of(0)));
  return "group:" + stage.target.prefix;
}

/// Has users 1 to `senders` write that many messages to the busy user, in turn.
void write_to_busy_user(const Stage& stage, std::size_t senders, std::size_t messages) {
  stage.admin.run(messages, [&](std::size_t number) {
    const std::string send = send_request("user:" + stage.target.name_of(0), stamped_text(number, backlog_text_bytes));
    return as_user(stage.target.name_of(1 + number % senders), send);
  });
}

/// Keeps the rate limit's whole burst unanswered, as far as the connections hold it.
Work pipeline(const Stage& stage, decltype(Work::request) request) {
  const std::size_t connections = stage.plan.connections;
  const std::size_t in_flight =
      std::clamp<std::size_t>(default_limits.request_burst / connections, 1, default_limits.unanswered_requests);
  return {.connections = connections, .in_flight = in_flight, .request = std::move(request)};
}

Work repeat(const Stage& stage, std::string fields) {
  return pipeline(stage,
                  [same = std::move(fields)](std::size_t /*connection*/, std::uint64_t /*number*/) { return same; });
}

std::size_t online_members(const Stage& stage) {
  return std::min(stage.plan.online, stage.plan.group_size - 1);
}

std::optional<Work> prepare_nothing(const Stage& /*stage*/) {
  return Work{};
}

// Each connection turns a reaction of its own on and off, so that every request makes an event.
std::optional<Work> prepare_reactions(const Stage& stage) {
  const std::string chat = make_large_group(stage);
  const std::size_t messages = 1 + (stage.plan.connections - 1) / reactions_per_user;
  stage.admin.run(messages, [&](std::size_t /*number*/) { return send_request(chat, "React to this."); });
  return pipeline(stage, [chat](std::size_t connection, std::uint64_t number) {
    return fmt::format(R"("type":"react","chat":"{}","seq":{},"emoji":"e{}","on":{})", chat,
                       1 + connection / reactions_per_user, connection, number % 2 == 0);
  });
}

std::optional<Work> prepare_messages(const Stage& stage) {
  Work work = repeat(stage, send_request(make_large_group(stage), stamped_text(0, Plan().text_bytes)));
  work.online = online_members(stage);
  return work;
}

std::optional<Work> prepare_large_messages(const Stage& stage) {
  Work work = repeat(stage, send_request(make_large_group(stage), stamped_text(0, default_limits.content_bytes)));
  // More would only wait for the user's daily amount.
  const std::size_t burst = default_limits.stored_bytes_burst / default_limits.content_bytes;
  work.in_flight = std::clamp<std::size_t>(burst / work.connections, 1,
                                           default_limits.unanswered_bytes / default_limits.content_bytes);
  work.online = online_members(stage);
  return work;
}

std::optional<Work> prepare_chats(const Stage& stage) {
  write_to_busy_user(stage, stage.plan.chats, stage.plan.chats);
  return repeat(stage, fmt::format(R"("type":"chats","limit":{})", default_limits.page_items));
}

std::optional<Work> prepare_unread(const Stage& stage) {
  write_to_busy_user(stage, stage.plan.chats, stage.plan.chats);
  return repeat(stage, R"("type":"unread")");
}

std::optional<Work> prepare_history(const Stage& stage) {
  write_to_busy_user(stage, 1, default_limits.page_items);
  return repeat(stage, fmt::format(R"("type":"history","chat":"user:{}","limit":{})", stage.target.name_of(1),
                                   default_limits.page_items));
}

std::optional<Work> prepare_members(const Stage& stage) {
  return repeat(stage, fmt::format(R"("type":"members","chat":"{}")", make_large_group(stage)));
}

std::optional<Work> prepare_catch_up(const Stage& stage) {
  write_to_busy_user(stage, 1, stage.plan.backlog);
  return Work{.connections = stage.plan.connections, .backlog = stage.plan.backlog};
}

std::optional<Work> prepare_groups(const Stage& stage) {
  const std::string id = "~" + stage.target.prefix;
  const std::string trial = as_user(stage.target.name_of(0), create_group_request(id, {stage.target.name_of(1)}));
  if (!stage.admin.ask(trial, "forbidden")) return std::nullopt;
  const auto create = [id, members = names_of(stage.target, 0, stage.plan.group_size)](std::size_t connection,
                                                                                       std::uint64_t number) {
    return create_group_request(fmt::format("{}-{}-{}", id, connection, number), members);
  };
  return Work{.connections = stage.plan.connections, .request = create};
}

// On one connection, since only requests that keep their order all have an effect.
std::optional<Work> prepare_membership(const Stage& stage) {
  const std::string chat = make_large_group(stage);
  const std::vector<std::string> others = names_of(stage.target, 1, stage.plan.group_size - 1);
  const auto change = [chat, others](std::size_t /*connection*/, std::uint64_t number) {
    protocol::ObjectWriter request(number % 2 == 0 ? "group.remove" : "group.add");
    return request.string("chat", chat).strings("members", others).take_fields();
  };
  const std::size_t fitting = default_limits.unanswered_bytes / change(0, 0).size();
  return Work{.connections = 1,
              .in_flight = std::clamp<std::size_t>(fitting, 1, default_limits.unanswered_requests),
              .request = change};
}

// Each watched user shares one small group with the busy user, which the server has to find.
std::optional<Work> prepare_watch(const Stage& stage) {
  const Target& target = stage.target;
  const std::size_t contacts = std::min(stage.plan.chats, most_watched_contacts);
  stage.admin.run(contacts, [&](std::size_t index) {
    return create_group_request(target.name_of(1 + index), {target.name_of(0), target.name_of(1 + index)});
  });
  const std::size_t watched = std::min<std::size_t>(contacts, default_limits.watched_users);
  // A `watch` has no answer, so the smallest query paces it.
  Work work = repeat(stage, R"("type":"blocks")");
  work.in_flight = 1;
  work.signal = [target, contacts, watched](std::size_t /*connection*/, std::uint64_t number) {
    const std::size_t first = number % 2 == 0 ? 1 : 1 + contacts - watched;
    return protocol::ObjectWriter("watch").strings("users", names_of(target, first, watched)).take();
  };
  return work;
}

constexpr auto all_kinds = std::to_array<BusyKind>({
    {"nothing", prepare_nothing},
    {"chats", prepare_chats},
    {"unread", prepare_unread},
    {"history", prepare_history},
    {"members", prepare_members},
    {"watch", prepare_watch},
    {"catch-up", prepare_catch_up},
    // The writes come last, since a store goes on working after them.
    {"reactions", prepare_reactions},
    {"messages", prepare_messages},
    {"large", prepare_large_messages},
    {"membership", prepare_membership},
    {"groups", prepare_groups, "--user-groups"},
});

}  // namespace

std::span<const BusyKind> busy_kinds() {
  return all_kinds;
}

}  // namespace bida::bench
