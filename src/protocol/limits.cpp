#include "protocol/limits.hpp"

#include "protocol/json.hpp"

namespace bida::protocol {

std::string Limits::to_json() const {
  ObjectWriter out;
  for (const auto& [name, field] : named_limits) out.integer(name, this->*field);
  return out.take();
}

Limits Limits::from_json(const Json& limits) {
  Limits read;
  for (const auto& [name, field] : named_limits) read.*field = limits[name].integer().value_or(read.*field);
  return read;
}

}  // namespace bida::protocol
