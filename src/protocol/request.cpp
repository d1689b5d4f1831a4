#include "protocol/request.hpp"

#include <algorithm>
#include <array>

#include "protocol/fields.hpp"

namespace bida::protocol {
namespace {

using Action = std::variant<Write, Query>;

struct RequestType {
  std::string_view name;
  Action (*parse)(Fields&);
};

template <class... Writes, class... Queries>
constexpr auto list_types(const std::variant<Writes...>* /*writes*/, const std::variant<Queries...>* /*queries*/) {
  return std::array{RequestType{Writes::type, [](Fields& in) -> Action { return Writes::parse(in); }}...,
                    RequestType{Queries::type, [](Fields& in) -> Action { return Queries::parse(in); }}...};
}

constexpr auto request_types = list_types(static_cast<Write*>(nullptr), static_cast<Query*>(nullptr));

}  // namespace

std::string_view id_of(const Json& frame) {
  const std::string_view id = frame["id"].string();
  return is_valid_id(id) ? id : std::string_view();
}

Result<Request> parse_request(const Json& frame, const Limits& limits) {
  if (!frame["type"].is_string()) return Error{ErrorCode::invalid, "`type` is required, as a string"};
  return parse_request(frame["type"].string(), frame, limits);
}

Result<Request> parse_request(std::string_view type, const Json& body, const Limits& limits) {
  const auto* known = std::find_if(request_types.begin(), request_types.end(),
                                   [&](const RequestType& candidate) { return candidate.name == type; });
  if (known == request_types.end()) return Error{ErrorCode::unknown_type, "unknown request type " + mention(type)};

  Fields in(body, limits);
  if (const Json& named = in.raw("type"); !named.is_null() && named.string() != type) {
    in.refuse(ErrorCode::invalid, "type", "differs from the route");
  }
  std::string as = in.id("as").value_or("");
  in.begin_canonical(type);
  Request request{std::string(id_of(body)), std::move(as), known->parse(in), in.take_canonical()};
  const bool id_given = !in.raw("id").is_null();
  if (request.id.empty() && (id_given || std::holds_alternative<Write>(request.action))) {
    in.refuse(ErrorCode::invalid, "id", "is required, as a string of " + std::string(id_rule));
  }
  if (auto error = in.finish()) return std::move(*error);
  return request;
}

bool may_overtake(const Request& request) {
  const auto type_may = [&]<class Type>(const Type& /*action*/) {
    if constexpr (requires { Type::may_overtake; }) return Type::may_overtake;
    return std::holds_alternative<Query>(request.action);
  };
  return std::visit([&](const auto& write_or_query) { return std::visit(type_may, write_or_query); }, request.action);
}

}  // namespace bida::protocol
