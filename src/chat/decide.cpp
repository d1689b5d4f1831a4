#include "chat/decide.hpp"

#include "chat/idempotency/request_hash.hpp"
#include "chat/rules.hpp"
#include "chat/staff/support.hpp"

namespace bida::chat {

using namespace model;
using namespace protocol;

namespace {

/// A write counts as one more request for every so many bytes of message records that it goes through: a `read` far
/// from both ends of what is unread, or a much-reacted-to message.
constexpr std::uint64_t bytes_per_request_cost = 64 * kib;

Answer answer_of(const std::string& id, const StoredResult& result, bool duplicate) {
  if (result.error) return refusal(id, {*result.error, result.detail}, duplicate);
  return {.frame = ok_frame(id, result.detail, duplicate), .duplicate = duplicate};
}

/// Support's ids stay its own under `as`, so that it and the user cannot use up each other's.
const std::string& owner_of_ids(const Caller& caller, const Actor& actor) {
  return caller.support ? caller.user : actor.user;
}

Outcome apply_write(const Context& context, const Write& write, std::string_view rejection) {
  const bool is_inquiry = std::holds_alternative<Recall>(write) || std::holds_alternative<Import>(write);
  if (auto refused = barred(context.state, context.actor, is_inquiry)) return *refused;
  if (!rejection.empty()) return Error{ErrorCode::rejected, std::string(rejection)};
  return std::visit([&](const auto& request) { return chat::apply(context, request); }, write);
}

Answer decide_or_repeat(State& state, const Policy& policy, const Caller& caller, const Request& request,
                        std::string_view rejection) {
  const auto& write = std::get<Write>(request.action);
  const auto actor = actor_of(caller, request.as);
  if (!actor) return refusal(request.id, actor.error());
  if (const auto* send = std::get_if<Send>(&write); send != nullptr && send->system && !caller.admin) {
    return refusal(request.id, {ErrorCode::forbidden, "`system` needs an admin token"});
  }

  const auto hash = [&] { return hash_request(state.committed().hash_key(), request.canonical); };
  if (const auto first = state.result(owner_of_ids(caller, *actor), request.id)) {
    if (first->hash == hash()) return answer_of(request.id, *first, true);
    return refusal(request.id, {ErrorCode::id_conflict, "this id was used for another request; take a new id"});
  }

  const std::uint64_t events_before = state.events_added();
  const std::uint64_t bytes_before = state.message_bytes_read();
  const std::uint64_t searched_before = state.rows_searched();
  const std::uint64_t stored_before = state.stored_bytes();
  Outcome outcome = apply_write({state, policy, *actor, request.id}, write, rejection);
  // A rehearsal has come for the reads alone.
  if (state.committed().has_missed()) return {};
  const std::uint64_t search_cost = (state.rows_searched() - searched_before) / searched_rows_per_request_cost;
  // Its sender is to upload the file again, and to send the same message under the same id.
  if (!outcome && !outcome.error().file.empty()) {
    Answer answer = refusal(request.id, outcome.error());
    answer.extra_cost = search_cost;
    if (!caller.admin) answer.payer = caller.user;
    return answer;
  }
  const StoredResult result = outcome ? StoredResult{request.id, hash(), std::nullopt, std::move(*outcome)}
                                      : StoredResult{request.id, hash(), outcome.error().code, outcome.error().message};
  Answer answer = answer_of(request.id, result, false);
  answer.extra_cost = (state.events_added() - events_before) / events_per_request_cost +
                      (state.message_bytes_read() - bytes_before) / bytes_per_request_cost + search_cost;
  state.add_result(owner_of_ids(caller, *actor), result);
  answer.stored_bytes = state.stored_bytes() - stored_before;
  if (!caller.admin) answer.payer = caller.user;
  return answer;
}

}  // namespace

Answer refusal(std::string_view id, const Error& error, bool duplicate) {
  return {.frame = error_frame(id, error, duplicate), .error = error.code, .duplicate = duplicate};
}

Answer decide_write(State& state, const Policy& policy, const Caller& caller, const Request& request,
                    std::string_view rejection) {
  if (!caller.support) return decide_or_repeat(state, policy, caller, request, rejection);
  const std::optional<Error> forbidden = check_support_may(request);
  Answer answer =
      forbidden ? refusal(request.id, *forbidden) : decide_or_repeat(state, policy, caller, request, rejection);
  record_audit(state, caller.user, describe_for_audit(request, answer.error));
  return answer;
}

Answer refuse_write(State& state, const Policy& policy, const Caller& caller, const Request& request,
                    const Error& error) {
  const auto actor = actor_of(caller, request.as);
  if (!actor || state.result(owner_of_ids(caller, *actor), request.id))
    return decide_write(state, policy, caller, request);
  const RequestHash hash = hash_request(state.committed().hash_key(), request.canonical);
  state.add_result(owner_of_ids(caller, *actor), {request.id, hash, error.code, error.message});
  if (caller.support) record_audit(state, caller.user, describe_for_audit(request, error.code));
  return refusal(request.id, error);
}

Answer answer_query(State& state, const Policy& policy, const Caller& caller, const Request& request,
                    QueryMemory& memory, Findings& findings) {
  const auto actor = actor_of(caller, request.as);
  if (!actor) return refusal(request.id, actor.error());
  if (auto refused = caller.support ? check_support_may(request) : std::nullopt) return refusal(request.id, *refused);
  const bool is_inquiry = !std::holds_alternative<Stream>(std::get<Query>(request.action));
  if (auto refused = barred(state, *actor, is_inquiry)) return refusal(request.id, *refused);
  const Context context{state, policy, *actor, request.id, &memory, &findings};
  const auto run = [&](const auto& query) { return chat::apply(context, query); };
  const std::uint64_t searched_before = state.rows_searched();
  const Outcome outcome = std::visit(run, std::get<Query>(request.action));
  Answer answer;
  if (outcome) {
    ObjectWriter fields;
    fields.integer("head", state.user(actor->user).head.pos).fields(*outcome);
    answer.frame = ok_frame(request.id, fields.view_fields());
  } else {
    answer = refusal(request.id, outcome.error());
  }
  answer.extra_cost = (state.rows_searched() - searched_before) / searched_rows_per_request_cost;
  if (!caller.admin) answer.payer = caller.user;
  return answer;
}

}  // namespace bida::chat
