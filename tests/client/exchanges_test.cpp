// Runs the scripts in tests/exchanges, which the TypeScript SDK runs too.
#include <gtest/gtest.h>

#include <set>

#include "client/core/edits.hpp"
#include "client/rig.hpp"
#include "support/process.hpp"

namespace bida::test {
namespace {

using client::number_of;
using client::text_of;
using protocol::ObjectWriter;

bool matches(const Json& expected, const Json& actual) {
  const auto& wanted = expected.items();
  if (expected.is_null()) {
    return std::set<std::string>{"null", "false", "0", R"("")", "[]", "{}"}.contains(actual.dump());
  }
  if (expected.is_object()) {
    return actual.is_object() && std::all_of(wanted.begin(), wanted.end(),
                                             [&](const Json& field) { return matches(field, actual[field.key()]); });
  }
  if (!expected.is_array()) return expected.dump() == actual.dump();
  return actual.is_array() &&
         std::equal(wanted.begin(), wanted.end(), actual.items().begin(), actual.items().end(), matches);
}

void expect_match(const Json& expected, const std::string& actual) {
  EXPECT_TRUE(matches(expected, json_of(actual))) << "expected " << expected.dump() << "\n     got " << actual;
}

template <typename Items, typename Write>
std::string array_of(const Items& items, const Write& write) {
  protocol::ArrayWriter array;
  for (const auto& item : items) array.add(write(item));
  return array.take();
}

std::string show_message(const Message& message) {
  ObjectWriter more;
  more.string("state", to_string(message.state)).string("error", message.error.code);
  more.boolean("recalled", message.recalled).integer("rev", message.rev).string("text", message.text);
  if (!message.data.empty()) more.json("data", message.data);
  Message whole = message;
  whole.recalled = false;  // So that content which a recall left behind would show.
  return merged(json_of(client::write_message(whole)), json_of(more.take())).dump();
}

std::string show_chat(const Chat& chat) {
  ObjectWriter out;
  out.string("chat", chat.chat).integer("lastSeq", chat.last_seq).integer("readSeq", chat.read_seq);
  out.integer("unread", chat.unread).boolean("muted", chat.muted).string("name", chat.name).string("owner", chat.owner);
  if (chat.last) out.json("last", show_message(*chat.last));
  return out.take();
}

std::string show_member(const Member& member) {
  ObjectWriter out;
  out.string("user", member.user).integer("readSeq", member.read_seq).integer("deliveredSeq", member.delivered_seq);
  return out.take();
}

std::string show_failed(const client::OutboxEntry& entry) {
  return ObjectWriter()
      .string("id", entry.id)
      .string("error", entry.error.code)
      .string("reason", entry.error.message)
      .take();
}

/// What the app sees, with the messages and members of the chats that `expected` names.
std::string observe(Rig& rig, const Json& expected) {
  constexpr std::size_t all = 1000;
  const client::Ledger& ledger = rig.core().ledger();
  const Connection& connection = rig.core().connection();
  ObjectWriter messages;
  for (const Json& chat : expected["messages"].items()) {
    messages.json(
        chat.key(),
        array_of(client::read_messages(ledger, rig.now(), std::string(chat.key()), {.limit = all}), show_message));
  }
  ObjectWriter members;
  for (const Json& chat : expected["members"].items()) {
    members.json(chat.key(), array_of(rig.store.members(chat.key()), show_member));
  }
  std::vector<std::string> resets;
  for (const auto& notice : rig.notices) {
    if (const auto* reset = std::get_if<client::ResetNotice>(&notice)) resets.push_back(reset->reason);
  }
  return ObjectWriter()
      .string("link", rig.link_up() ? "up" : "down")
      .string("stopped", connection.phase == Connection::Phase::stopped ? connection.reason.code : "")
      .json("chats", array_of(client::read_chats(ledger, all, 0), show_chat))
      .integer("unread", rig.store.unread_total())
      .json("messages", messages.take())
      .json("members", members.take())
      .json("failed", array_of(rig.store.failed_requests(all), show_failed))
      .strings("resets", resets)
      .json("handled", array_of(rig.handled, show_message))
      .take();
}

Result<std::string> scripted_write(Rig& rig, const Json& frame) {
  // As Client::edit() does.
  if (frame["type"].string() == "edit" && frame["baseRev"].is_null()) {
    return rig.write(client::with_current_base(rig.core().ledger(), frame));
  }
  const auto repeat = frame["text"]["repeat"].integer();
  if (!repeat) return rig.write(frame.dump());
  return rig.write(merged(frame, json_of(ObjectWriter().string("text", std::string(*repeat, 'x')).take())).dump());
}

using Step = std::function<void(Rig&, const Json&)>;

// clang-format off
const std::map<std::string, Step> script_steps = {
    {"write", [](Rig& rig, const Json& frame) { scripted_write(rig, frame).value(); }},
    {"refuse", [](Rig& rig, const Json& step) {
       const auto result = scripted_write(rig, step["write"]);
       EXPECT_FALSE(result);
       if (step["code"].is_string()) expect_match(step["code"], '"' + result.error().code + '"');
     }},
    {"retry", [](Rig& rig, const Json& step) {
       const std::string id = text_of(step["id"]);
       EXPECT_EQ(*rig.core().retry(rig.now(), id) == id, step["sameId"].boolean());
     }},
    {"discard", [](Rig& rig, const Json& id) { rig.core().discard(text_of(id)).value(); }},
    {"follow", [](Rig& rig, const Json& chat) { rig.core().loader().follow(text_of(chat), true).value(); }},
    {"loadOlder", [](Rig& rig, const Json& chat) { rig.core().loader().load_older(text_of(chat), Range().limit); }},
    {"token", [](Rig& rig, const Json& token) { rig.token = [text = text_of(token)] { return text; }; }},
    {"handler", [](Rig& rig, const Json& state) { rig.handler_works = state.string() == "working"; }},
    {"restart", [](Rig& rig, const Json&) { rig.restart(); }},
    {"connect", [](Rig& rig, const Json& step) {
       const Json hello = rig.accept();
       EXPECT_EQ(hello["type"].string(), "hello");
       if (step["hello"].is_object()) expect_match(step["hello"], hello.dump());
       if (!step["welcome"].is_bool()) rig.welcome(hello, step["welcome"]);
     }},
    {"push", [](Rig& rig, const Json& frames) { rig.push(frames); }},
    {"cut", [](Rig& rig, const Json&) { rig.cut(); }},
    {"wait", [](Rig& rig, const Json& ms) { rig.wait(static_cast<std::int64_t>(number_of(ms))); }},
    {"disk", [](Rig& rig, const Json& state) { rig.disk.failing = state.string() == "failing"; }},
    {"server", [](Rig& rig, const Json& fields) { rig.server = merged(rig.server, fields); }},
    {"sent", [](Rig& rig, const Json& writes) {
       expect_match(writes, array_of(std::exchange(rig.writes, {}), [](const Json& frame) { return frame.dump(); }));
     }},
    {"acked", [](Rig& rig, const Json& pos) { EXPECT_EQ(std::exchange(rig.acked, 0), number_of(pos)); }},
    {"expect", [](Rig& rig, const Json& expected) { expect_match(expected, observe(rig, expected)); }},
};
// clang-format on

std::vector<std::string> script_names() {
  std::set<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(BIDA_EXCHANGES)) {
    if (file.path().extension() == ".json") names.insert(file.path().stem());
  }
  return {names.begin(), names.end()};
}

std::string name_of_script(const testing::TestParamInfo<std::string>& script) {
  std::string name = script.param;
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

class Exchange : public testing::TestWithParam<std::string> {};

TEST_P(Exchange, GoesAsScripted) {
  const Json script = json_of(read_file(std::filesystem::path(BIDA_EXCHANGES) / (GetParam() + ".json")));
  ASSERT_FALSE(script["steps"].items().empty());
  Rig rig({.start_at_oldest = script["start"].string() == "oldest"});
  int number = 0;
  for (const Json& step : script["steps"].items()) {
    SCOPED_TRACE("step " + std::to_string(++number));
    ASSERT_EQ(step.items().size(), 1U);
    const Json& argument = step.items().front();
    const std::string kind(argument.key());
    ASSERT_TRUE(script_steps.contains(kind)) << kind;
    script_steps.at(kind)(rig, argument);
    rig.settle();
    if (HasFailure()) return;
  }
}

INSTANTIATE_TEST_SUITE_P(Shared, Exchange, testing::ValuesIn(script_names()), name_of_script);

}  // namespace
}  // namespace bida::test
