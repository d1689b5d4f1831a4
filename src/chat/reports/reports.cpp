#include "chat/reports/reports.hpp"

#include <algorithm>

#include "chat/chats/entry.hpp"
#include "chat/files/holders.hpp"
#include "chat/page_room.hpp"
#include "chat/webhooks/record.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

std::string report_id(const auto& report) {
  return TimeAndNumber{report.at, report.number}.str();
}

UserReport listing_of(const StoredReport& report) {
  return {report.chat_number, report.seq, report.version, report.at, report.number, report.reason};
}

void end_report(State& state, const StoredReport& report) {
  // In a cluster, this takes the lock under which the user's list is read.
  state.user(report.by);
  state.erase("", report);
  state.erase(report.by, listing_of(report));
  state.drop_body(report.copy);
  if (report.reason != 0) state.drop_body(report.reason);
  release_files(state, report);
}

bool is_original_erased(State& state, const StoredReport& report) {
  const ChatState& chat = state.chat(report.chat);
  if (!chat.record || chat.record->number != report.chat_number) return true;
  if (is_being_deleted(state, *chat.record, report.by)) return true;
  const std::vector<Message> found = state.messages(chat, report.seq, report.seq);
  return found.empty() || found.front().recalled;
}

std::string report_json(State& state, const StoredReport& report) {
  ObjectWriter out;
  out.string("report", report_id(report)).integer("at", report.at).string("by", report.by);
  if (const std::string_view reason = report.reason != 0 ? state.body(report.reason) : ""; reason != gone_body) {
    out.fields(reason);
  }
  out.string("chat", name_of(report.chat, report.by).str()).fields(state.body(report.copy));
  return out.flag("erased", is_original_erased(state, report)).flag("banned", state.user(report.from).banned).take();
}

}  // namespace

Outcome apply(const Context& context, const Report& request) {
  State& state = context.state;
  const std::string& user = context.actor.user;
  const auto access = enter(state, context.actor, request.chat);
  if (!access) return access.error();
  const auto message = find_message(state, *access, request.message);
  if (!message) return message.error();
  if (message->recalled) return Error{ErrorCode::not_found, "that message was recalled"};
  const ChatState& chat = *access->chat;
  StoredReport report{.at = state.now_ms(),
                      .by = user,
                      .chat = chat.key,
                      .chat_number = chat.record->number,
                      .seq = message->seq,
                      .version = message->bodies.size(),
                      .from = message->from.str(),
                      .files = message->files};
  if (const auto earlier = state.find<UserReport>(user, item_of(listing_of(report)))) {
    return ObjectWriter().string("report", report_id(*earlier)).take_fields();
  }
  const std::uint64_t limit = context.policy.limits.open_reports;
  if (state.find_all<UserReport>(user, "", limit).size() == limit) return over_limit("open reports of one user", limit);

  report.number = state.committed().next_number();
  report.copy = state.add_body(copy_for_report(state, *message));
  if (request.reason && !request.reason->empty()) {
    report.reason = state.add_body(ObjectWriter().string("reason", *request.reason).view_fields());
  }
  hold_files(state, report);
  state.put("", report);
  state.put(user, listing_of(report));
  ObjectWriter news;
  news.string("report", report_id(report)).integer("seq", report.seq).string("from", report.from).string("by", user);
  record_news(state, context.policy, HookType::reported, chat, user, news.view_fields(), report.reason, report.number);
  return ObjectWriter().string("report", report_id(report)).take_fields();
}

Outcome apply(const Context& context, const ReportClose& close) {
  if (!context.actor.admin) return staff_only();
  const std::optional<TimeAndNumber> key = TimeAndNumber::parse(close.report);
  const auto report =
      key ? context.state.find<StoredReport>("", item_of(StoredReport{key->at, key->number})) : std::nullopt;
  if (!report) return Error{ErrorCode::not_found, "there is no such open report"};
  end_report(context.state, *report);
  return done();
}

Outcome apply(const Context& context, const ReportList& query) {
  if (!context.actor.admin) return staff_only();
  const std::string first = item_of(StoredReport{query.start.at, query.start.number});
  ListPage page(context.policy.limits, query.limit);
  for (const StoredReport& report : context.state.find_all<StoredReport>("", first, query.limit + 1)) {
    if (!page.add(report_json(context.state, report))) return page.fields("reports", report_id(report));
  }
  return page.fields("reports");
}

bool expire_reports(State& state, std::uint64_t cutoff_ms, std::size_t most) {
  const auto reports = state.find_all<StoredReport>("", "", most, item_of(StoredReport{cutoff_ms}));
  for (const StoredReport& report : reports) end_report(state, report);
  return reports.size() < most;
}

void erase_reasons(State& state, const std::string& user) {
  for (const UserReport& listed : state.find_all<UserReport>(user)) {
    if (listed.reason != 0) state.drop_body(listed.reason);
  }
}

}  // namespace bida::chat
