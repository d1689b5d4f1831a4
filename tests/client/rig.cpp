#include "client/rig.hpp"

#include <random>
#include <stdexcept>

namespace bida::test {
namespace {

using client::number_of;
using protocol::ArrayWriter;
using protocol::ObjectWriter;

constexpr std::int64_t longest_attempt_wait_ms = 60'000;
constexpr int max_steps_at_one_time = 10'000;

bool is_query(const Json& frame) {
  const auto checked = client::check_request(frame.dump(), {});
  if (!checked) throw std::logic_error("the client sent a bad request: " + checked.error().message);
  return std::holds_alternative<protocol::Query>(checked->request.action);
}

std::string slice(std::span<const Json> items, std::size_t first, std::size_t end) {
  ArrayWriter array;
  for (std::size_t i = first; i < end; ++i) array.add(items[i].dump());
  return array.take();
}

}  // namespace

Json json_of(std::string_view text) {
  auto json = Json::parse(text);
  if (!json) throw std::invalid_argument("not JSON: " + std::string(text));
  return *json;
}

Json merged(const Json& base, const Json& overrides) {
  std::map<std::string, std::string> fields;
  for (const Json* source : {&base, &overrides}) {
    for (const Json& field : source->items()) fields[std::string(field.key())] = field.dump();
  }
  ObjectWriter object;
  for (const auto& [key, value] : fields) object.json(key, value);
  return json_of(object.take());
}

std::string message_at(std::uint64_t pos, std::string_view chat, std::uint64_t seq, std::string_view changes) {
  ObjectWriter event("message");
  event.integer("pos", pos).integer("at", 1000 + pos).string("chat", chat).integer("seq", seq).string("from", "bob");
  event.string("id", "b" + std::to_string(seq)).string("text", "text " + std::to_string(seq));
  return changes == "{}" ? event.take() : merged(json_of(event.take()), json_of(changes)).dump();
}

Rig::Rig(client::CoreOptions options, bool with_handler) : options_(std::move(options)) {
  client::claim_store(store, "alice").value();
  restart(with_handler);
}

void Rig::restart(bool with_handler) {
  attempting_ = link_up_ = false;
  handled.clear();
  calls.clear();
  notices.clear();
  core_.emplace(store, options_, std::mt19937_64(++restarts_));
  if (with_handler) core_->queue_messages(now()).value();
}

void Rig::restart(client::CoreOptions options) {
  options_ = std::move(options);
  restart();
}

void Rig::settle() {
  for (int steps = 0; step(); ++steps) {
    if (steps == max_steps_at_one_time) throw std::logic_error("the client is spinning");
  }
}

bool Rig::step() {
  const client::Output output = core_->poll(now());
  deadline_ms_ = output.deadline_ms;
  if (output.disconnect || output.connect) link_up_ = attempting_ = false;
  if (output.connect) attempting_ = true;
  for (const std::string& message : output.messages) {
    if (!link_up_) throw std::logic_error("the client sent with no connection");
    largest_message = std::max(largest_message, message.size());
    const Json array = json_of(message);
    for (const Json& frame : array.items()) receive(frame);
  }
  for (const std::uint64_t number : output.cancelled_calls) calls.erase(number);
  for (const client::UploadCall& call : output.calls) calls.emplace(call.number, call);
  if (output.fetch_token) {
    ++tokens_fetched;
    core_->on_token(now(), token());
  }
  const bool answered = answer_queries();
  run_handler();
  while (auto notice = core_->notices().take()) notices.push_back(*notice);
  return answered || output.fetch_token || deadline_ms_ <= elapsed_ms_;
}

void Rig::wait(std::int64_t ms) {
  const std::int64_t end_ms = elapsed_ms_ + ms;
  for (settle(); elapsed_ms_ < end_ms; settle()) elapsed_ms_ = std::min(deadline_ms_, end_ms);
}

void Rig::jump_clock(std::int64_t ms) {
  clock_error_ms_ += ms;
  settle();
}

void Rig::freeze(std::int64_t ms) {
  elapsed_ms_ += ms;
  settle();
}

std::int64_t Rig::await_attempt() {
  const std::int64_t began_ms = elapsed_ms_;
  for (settle(); !attempting_; settle()) {
    if (deadline_ms_ > began_ms + longest_attempt_wait_ms) throw std::logic_error("the client does not connect");
    elapsed_ms_ = deadline_ms_;
  }
  return elapsed_ms_ - began_ms;
}

Json Rig::accept() {
  await_attempt();
  attempting_ = false;
  link_up_ = true;
  frames_.clear();
  unanswered_.clear();
  writes.clear();
  acked = pushed_pos_ = 0;
  pings_ = 0;
  core_->on_open();
  settle();
  return frames_.at(0);
}

void Rig::welcome(const Json& hello, const Json& fields) {
  Json cursor = hello["after"].is_object() ? hello["after"] : json_of(R"({"pos":0,"at":0})");
  if (fields["cursor"].is_object()) cursor = fields["cursor"];
  ObjectWriter usual("welcome");
  usual.string("user", "alice").json("cursor", cursor.dump()).json("head", cursor["pos"].dump()).json("limits", "{}");
  const Json frame = merged(json_of(usual.take()), fields);
  pushed_pos_ = number_of(frame["head"]);
  push("[" + frame.dump() + "]");
}

void Rig::push(const Json& frames) {
  if (!link_up_) throw std::logic_error("there is no connection to push on");
  ArrayWriter array;
  bool closes = false;
  for (const Json& frame : frames.items()) {
    const auto pos = frame["pos"].integer();
    const bool needs_at = pos && frame["at"].is_null();
    array.add((needs_at ? merged(frame, json_of(ObjectWriter().integer("at", 1000 + *pos).take())) : frame).dump());
    pushed_pos_ = std::max(pushed_pos_, pos.value_or(0));
    closes |= frame["type"].string() == "bye";
    if (frame["type"].string() != "ok" && frame["type"].string() != "error") continue;
    std::erase_if(unanswered_, [&](const Json& request) { return request["id"].string() == frame["id"].string(); });
  }
  core_->on_messages(now(), std::vector{array.take()});
  closes ? cut() : settle();
}

void Rig::cut() {
  link_up_ = attempting_ = false;
  core_->on_lost(now(), "cut");
  settle();
}

Result<std::string> Rig::write(std::string_view frame) {
  auto result = core_->submit(now(), std::vector<Result<std::string>>{std::string(frame)}).front();
  settle();
  return result;
}

std::vector<Json> Rig::sent(std::string_view type) const {
  std::vector<Json> found = frames_;
  std::erase_if(found, [&](const Json& frame) { return frame["type"].string() != type; });
  return found;
}

std::vector<Message> Rig::messages(const std::string& chat) {
  std::vector<Message> shown = client::read_messages(core_->ledger(), now(), chat, {.limit = protocol::max_integer});
  core_->uploader().show(shown, "copies");
  return shown;
}

void Rig::receive(const Json& frame) {
  frames_.push_back(frame);
  if (frame["type"].string() == "ack") acked = std::max(acked, number_of(frame["pos"]));
  if (frame["type"].string() == "ping") ++pings_;
  if (frame["id"].is_null()) return;
  unanswered_.push_back(frame);
  if (!is_query(frame)) writes.push_back(frame);
}

bool Rig::answer_queries() {
  if (!link_up_ || server["silent"].boolean()) return false;
  ArrayWriter array;
  for (; pings_ > 0; --pings_) array.add(ObjectWriter("pong").integer("head", head()).take());
  for (; !unanswered_.empty() && is_query(unanswered_.front()); unanswered_.pop_front()) {
    array.add(answer(unanswered_.front()));
  }
  if (array.count() == 0) return false;
  core_->on_messages(now(), std::vector{array.take()});
  return true;
}

std::string Rig::answer(const Json& query) const {
  const std::string_view type = query["type"].string();
  const std::string_view chat = query["chat"].string();
  for (const Json& damaged : server["damaged"].items()) {
    if (damaged.string() != std::string(type) + " " + std::string(chat)) continue;
    return ObjectWriter("error").string("id", query["id"].string()).string("code", "damaged").take();
  }
  const std::size_t page =
      std::min(server["pageItems"].integer().value_or(1000), query["limit"].integer().value_or(1000));
  ObjectWriter ok("ok");
  ok.string("id", query["id"].string()).integer("head", head());
  const Json& all = type == "chats" ? server["chats"] : server[type][chat];
  std::vector<Json> items(all.items().begin(), all.items().end());
  if (type == "chats") {
    std::erase_if(items, [&](const Json& entry) { return !chat.empty() && entry["chat"].string() != chat; });
    const std::size_t first = query["page"].is_null() ? 0 : std::stoul(client::text_of(query["page"]));
    ok.json("chats", slice(items, first, std::min(first + page, items.size())));
    if (first + page < items.size()) ok.string("next", std::to_string(first + page));
  } else if (type == "stream.follow") {
    ok.boolean("streaming", true);
  } else if (type == "profiles") {
    ArrayWriter known;
    for (const Json& user : query["users"].items()) {
      if (server[type][user.string()].is_null()) continue;
      known.add(client::with_field(server[type][user.string()], "user", user.dump()));
    }
    ok.json("profiles", known.take());
  } else if (const auto around = query["around"].integer()) {
    const auto older =
        std::ranges::count_if(items, [&](const Json& entry) { return number_of(entry["seq"]) < *around; });
    const std::size_t count = std::min(page, items.size());
    const std::size_t first =
        std::min(std::max(static_cast<std::size_t>(older), page / 2) - page / 2, items.size() - count);
    ok.json("messages", slice(items, first, first + count));
    ok.boolean("more", first > 0).boolean("moreAfter", first + count < items.size());
  } else if (type == "history") {
    const std::uint64_t before = query["before"].integer().value_or(protocol::max_integer);
    const std::uint64_t after = number_of(query["after"]);
    std::erase_if(items, [&](const Json& entry) {
      return number_of(entry["seq"]) >= before || number_of(entry["seq"]) <= after;
    });
    const std::size_t count = std::min(page, items.size());
    const std::size_t first = query["after"].is_null() ? items.size() - count : 0;
    ok.json("messages", slice(items, first, first + count));
    ok.boolean("more", items.size() > page);
  } else {
    ok.json(type == "members" ? "members" : "users", slice(items, 0, items.size()));
  }
  return ok.take();
}

std::uint64_t Rig::head() const {
  return std::max(pushed_pos_, number_of(server["head"]));
}

void Rig::run_handler() {
  if (!handler_works) return;
  const auto queued = store.queued(protocol::max_integer, protocol::max_integer);
  if (queued.empty() || !core_->dequeue(queued.back().number)) return;
  for (const auto& event : queued) {
    if (!client::is_reset(event)) handled.push_back(client::read_queued(event, "alice"));
  }
}

}  // namespace bida::test
