// Backups of a cluster's database.

#include <fmt/format.h>

#include <sstream>

#include "backup/backup.hpp"
#include "backup/destination.hpp"
#include "backup/postgres_script.hpp"
#include "backup/postgres_tool.hpp"
#include "chat/files/tables.hpp"
#include "store/postgres/schema.hpp"

namespace bida::backup {

using store::postgres::Connection;

namespace {

constexpr std::chrono::minutes counting_patience(10);

/// 0 if Bida has no tables there.
std::uint64_t schema_version(Connection& database) {
  if (database.ask<bool>("SELECT to_regclass('bida.versions') IS NULL")) return 0;
  return database.ask<std::uint64_t>("SELECT coalesce(max(version), 0) FROM versions");
}

Contents count_contents(Connection& database) {
  using store::postgres::Row;
  Contents contents;
  database.send("SELECT count(*), coalesce(sum(head_pos - floor_pos), 0)::int8 FROM users", {},
                [&](Row& row) { row(contents.users, contents.events); });
  // An earlier release's database has no `floor_seq`.
  database.send(
      R"(SELECT count(*), coalesce(sum(last_seq - coalesce((to_jsonb(chats) ->> 'floor_seq')::int8, 0)), 0)::int8
                   FROM chats WHERE number <> 0)",
      {}, [&](Row& row) { row(contents.chats, contents.messages); });
  database.wait();
  return contents;
}

void collect_files(Connection& database, FileCollector& collector) {
  using store::postgres::Row;
  constexpr std::size_t files_per_page = 10'000;
  // An earlier release's database has no such table.
  if (database.ask<bool>("SELECT to_regclass('bida.files') IS NULL")) return;
  const std::string page = fmt::format(
      "SELECT id, size, hash, array_to_string(marks, ' ') FROM files WHERE id > $1 AND stored = size AND size > 0 "
      "ORDER BY id LIMIT {}",
      files_per_page);
  std::vector<ListedFile> files;
  do {
    const std::string after = files.empty() ? "" : files.back().blob.id;
    files.clear();
    database.send(page, {after}, [&](Row& row) {
      ListedFile& file = files.emplace_back();
      std::string marks;
      row(file.blob.id, file.blob.bytes, file.sha256, marks);
      std::istringstream numbers(marks);
      for (std::uint64_t mark = 0; numbers >> mark;) file.blob.marks.push_back(mark);
    });
    database.wait();
    for (const ListedFile& file : files) collector.add(file);
  } while (files.size() == files_per_page);
}

void require_unused(Connection& database, const Manifest& manifest) {
  if (store::postgres::count_nodes(database) > 0) {
    throw std::runtime_error("nodes are running on this database; restore into a new one, and then point them at it");
  }
  const std::uint64_t schema = schema_version(database);
  if (schema == 0) return;
  if (store::postgres::has_data(database)) {
    throw std::runtime_error("the database has data of Bida's already; restore into an empty one");
  }
  if (schema != manifest.schema) {
    throw std::runtime_error("the database has the tables of another release; restore into a new one");
  }
}

}  // namespace

Manifest back_up_database(const std::string& url, const fs::path& destination, const FilePlace& place,
                          const std::stop_token& stop) {
  Connection database(url, "bida backup");
  database.set_patience(counting_patience);
  database.send("SET idle_in_transaction_session_timeout = 0");
  database.send("SET idle_session_timeout = 0");
  database.send("SET statement_timeout = 0");
  database.send("SET enable_seqscan = on");
  database.wait();
  if (schema_version(database) == 0) throw std::runtime_error("there is no data of Bida's in this database");

  Destination target(destination);
  // Until this session ends, the nodes find no chores, and so erase the bytes of no file that the snapshot has.
  database.send(fmt::format("SELECT pg_advisory_lock_shared({}, {:d})", store::postgres::queue_lock_class,
                            chat::FileChore::table.code));
  database.wait();
  // The counts, the list of files and the dump share one snapshot.
  database.send("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
  database.wait();
  const auto snapshot = database.ask<std::string>("SELECT pg_export_snapshot()");
  FileCollector collector(target.path());
  if (!place.left_out) collect_files(database, collector);
  Manifest manifest{
      .kind = Manifest::Kind::postgres, .schema = schema_version(database), .contents = count_contents(database)};
  // The search index builds itself after a restore.
  const std::string dump = absolute(target.path() / dump_name);
  run_postgres_tool({"pg_dump", "--format=custom", "--schema=bida",
                     "--exclude-table-data=bida.search_(pages|keys|state)", "--snapshot=" + snapshot, "--file=" + dump},
                    url, stop);
  database.send("COMMIT");
  database.wait();
  // This unpacks every table, and so checks it.
  run_postgres_tool({"pg_restore", "--file=/dev/null", dump}, "", stop);
  manifest.user_files = collector.copy_all(
      place, [&] { return place.open_bucket("this cluster has files"); }, stop);
  return target.finish(manifest, stop);
}

void restore_database(const fs::path& source, const Manifest& manifest, const std::string& url, const FilePlace& place,
                      const std::stop_token& stop) {
  Connection database(url, "bida restore");
  // No node starts, and no other restore, until this session ends.
  database.send("SELECT pg_advisory_lock(" + store::postgres::setup_lock + ")");
  database.wait();
  require_unused(database, manifest);
  if (manifest.user_files.count > 0 && !place.left_out) {
    read_user_files(source, manifest, place.open_bucket("this backup has files").get(), stop);
  }

  std::vector<std::string> command{"pg_restore", "--file=-", "--no-owner", "--no-privileges", "--no-tablespaces"};
  if (database.ask<bool>("SELECT to_regnamespace('bida') IS NOT NULL")) {
    // The schema stays, as it may be another role's. Its empty tables make way.
    command.insert(command.end(), {"--schema=bida", "--clean", "--if-exists"});
  }
  command.push_back(absolute(source / dump_name));
  PostgresScript script(url, stop);
  run_postgres_tool(std::move(command), "", stop, [&](std::string_view line) { script.add_line(line); });
  // The original may still be running on the same NATS, and the two must not hear each other.
  script.add_line("UPDATE bida.cluster SET id = DEFAULT;\n");
  script.commit();
}

}  // namespace bida::backup
