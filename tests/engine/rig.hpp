#pragma once

#include <gtest/gtest.h>

#include <map>

#include "engine/manual_driver.hpp"
#include "store/local/journal_store.hpp"
#include "store/memory_disk.hpp"

namespace bida::test {

/// An engine on the journal store, on a disk in memory, with a clock that the test moves.
class EngineRig : public testing::Test {
 protected:
  /// What one connection has been told.
  struct Told {
    std::optional<protocol::StreamStart> start;
    std::vector<std::string> answers;
    std::uint64_t last_extra_cost = 0;
    std::vector<protocol::Json> events;
    std::vector<std::string> signals;
    std::optional<protocol::Bye> bye;
  };

  EngineRig() { start_engine(); }

  void start_engine() {
    engine::Options options;
    options.policy.hooks.add(chat::HookType::user_deleted);
    driver_ = {};
    engine_.emplace(store_, nullptr, driver_, options);
  }

  /// Starts everything afresh, with all data in the tables and none in memory.
  void restart() {
    store_.recover();
    store_.recover();
    start_engine();
  }

  [[nodiscard]] model::Now now() const { return {steady_, unix_ms_}; }
  void handle(model::Call call) { engine_->handle(std::move(call), steady_); }

  /// The user "admin" has an admin's token.
  model::ConnectionId open(const std::string& user, protocol::After after = {}) {
    const model::Caller caller{user, user == "admin", unix_ms_};
    handle({++last_connection_, model::Open{caller, after, "", true}});
    return last_connection_;
  }

  /// Queues a request, whose fields are written with ' for ". Its id is a fresh one unless `id` is given.
  void ask(model::ConnectionId connection, const std::string& type, std::string fields, std::string id = "") {
    if (id.empty()) id = "id" + std::to_string(++last_id_);
    fields = "{'id':'" + id + "'," + fields + "}";
    std::replace(fields.begin(), fields.end(), '\'', '"');
    auto request = protocol::parse_request(type, protocol::Json::parse(fields).value(), {});
    ASSERT_TRUE(request) << request.error().message;
    handle({connection, std::move(*request)});
  }

  void send(model::ConnectionId connection, const std::string& chat, const std::string& text, std::string id = "") {
    ask(connection, "send", "'chat':'" + chat + "','text':'" + text + "'", std::move(id));
  }

  /// Runs the engine until nothing more is due. It fails the test if the engine spins, or takes the store for failed.
  void run() {
    for (int turn = 0; turn == 0 || driver_.busy(*engine_, now()); ++turn) {
      ASSERT_LT(turn, 20'000) << "the engine never comes to rest";
      driver_.step(*engine_, now());
      ASSERT_EQ(engine_->trouble(), std::nullopt);
      take_replies();
    }
  }

  /// Runs the engine until the connection has that many answers, and no further.
  void run_until_answered(model::ConnectionId connection, std::size_t answers) {
    for (int turn = 0; told_[connection].answers.size() < answers; ++turn) {
      ASSERT_LT(turn, 20'000) << "the answers never come";
      driver_.step(*engine_, now());
      take_replies();
    }
  }

  void take_replies() {
    for (model::Reply& reply : std::exchange(driver_.replies, {})) note(reply);
  }

  /// One step of the engine, whose tasks are left waiting.
  void step() {
    engine_->step(now());
    take_replies();
  }

  void run_tasks(engine::Task::Kind kind) {
    driver_.run_tasks(kind, *engine_, now());
    take_replies();
  }

  void move_clock(std::chrono::milliseconds time) {
    steady_ += time;
    unix_ms_ += static_cast<std::uint64_t>(time.count());
  }

  void pass(std::chrono::milliseconds time) {
    move_clock(time);
    run();
  }

  /// Fetches, as a connection's window would, until no more events come.
  void catch_up(model::ConnectionId connection) {
    run();
    const Told& told = told_[connection];
    for (std::size_t known = SIZE_MAX; known != told.events.size() && !told.bye;) {
      known = told.events.size();
      handle({connection, model::Fetch{1, told.start.value().cursor.pos + known, 1024, protocol::mib}});
      run();
    }
  }

  /// For each of the connection's answers, "ok" or the error's code.
  std::vector<std::string> verdicts(model::ConnectionId connection) {
    std::vector<std::string> all;
    for (const std::string& frame : told_[connection].answers) {
      const protocol::Json answer = protocol::Json::parse(frame).value();
      all.emplace_back(answer["code"].is_string() ? answer["code"].string() : "ok");
    }
    return all;
  }

  chat::User stored_user(const std::string& id) { return chat::read_user(store_, id); }
  std::uint64_t durable_head(const std::string& id) {
    std::uint64_t pos = 0;
    store_.read_once([&](store::Source& source) { pos = chat::read_user(source, id).head.pos; });
    return pos;
  }
  std::uint64_t webhooks_waiting() { return store_.queue_length(chat::Hook::table, owner_of(chat::HookQueue::fresh)); }

  MemoryDisk disk_;
  store::JournalStore store_{disk_, {"0123456789abcdef"}};
  ManualDriver driver_;
  std::optional<engine::Engine> engine_;
  std::map<model::ConnectionId, Told> told_;

 private:
  void note(model::Reply& reply) {
    Told& told = told_[reply.connection];
    if (const auto* opened = std::get_if<model::Opened>(&reply.what)) told.start = opened->start;
    if (const auto* answer = std::get_if<model::Answer>(&reply.what)) {
      told.answers.push_back(answer->frame);
      told.last_extra_cost = answer->extra_cost;
    }
    if (const auto* signal = std::get_if<model::Signal>(&reply.what)) told.signals.push_back(signal->frame);
    if (const auto* bye = std::get_if<protocol::Bye>(&reply.what)) told.bye = *bye;
    if (const auto* events = std::get_if<model::Events>(&reply.what)) {
      const protocol::Json page = protocol::Json::parse("[" + events->frames + "]").value();
      for (const protocol::Json& event : page.items())
        told.events.push_back(protocol::Json::parse(event.dump()).value());
    }
  }

  model::Instant steady_{std::chrono::hours(1)};
  std::uint64_t unix_ms_ = 1'800'000'000'000;
  model::ConnectionId last_connection_ = 0;
  std::uint64_t last_id_ = 0;
};

}  // namespace bida::test
