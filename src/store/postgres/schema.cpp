#include "store/postgres/schema.hpp"

#include <fmt/format.h>

namespace bida::store::postgres {

Identity read_identity(Connection& database) {
  Identity identity;
  database.send("SELECT id::text, hash_key FROM cluster", {},
                [&](Row& row) { row(identity.cluster_id, identity.hash_key); });
  database.wait();
  if (identity.hash_key.size() != Source::hash_key_bytes) throw Failure("the table bida.cluster has lost its row");
  return identity;
}

bool has_data(Connection& database) {
  return database.ask<bool>("SELECT EXISTS (SELECT FROM users) OR EXISTS (SELECT FROM requests)");
}

std::uint64_t count_nodes(Connection& database, const std::vector<std::uint32_t>& but_fingerprints) {
  static const std::string sql = R"(
      SELECT count(*) FROM (
        SELECT FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 2 AND classid = )" +
                                 node_lock_class + R"(
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
        GROUP BY pid HAVING NOT bool_or(objid::int8 = ANY ($1::text::int8[]))) nodes)";
  return database.ask<std::uint64_t>(sql, {fmt::format("{{{}}}", fmt::join(but_fingerprints, ","))});
}

}  // namespace bida::store::postgres
