#pragma once

#include "chat/people/tables.hpp"

namespace bida::chat {

/// One request of a support token.
struct AuditEntry {
  // These two count down from protocol::max_integer, so that the latest comes first.
  std::uint64_t time_rank = 0;
  std::uint64_t number_rank = 0;
  std::string by;
  std::string fields;  ///< JSON, which says what was asked and holds no content

  [[nodiscard]] std::uint64_t at() const { return protocol::max_integer - time_rank; }

  static constexpr store::Table table{.name = "audit", .code = 'A', .holds = "a part of the audit log"};
  static void describe(auto& io, auto& entry) {
    io.key("time_rank", entry.time_rank);
    io.key("number_rank", entry.number_rank);
    io.key("user_id", entry.by);
    io.field(1, "fields", entry.fields);
  }
};

/// The figures that a node of a cluster has last stored for the others' `overview`.
struct NodeFigures {
  std::string node;
  std::uint64_t at = 0;
  std::string metrics;  ///< a JSON object

  static constexpr store::Table table{.name = "nodes", .code = 'N', .holds = "the nodes' latest figures"};
  static void describe(auto& io, auto& figures) {
    io.key("node", figures.node);
    io.field(1, "at", figures.at);
    io.field(2, "metrics", figures.metrics);
  }
};

}  // namespace bida::chat
