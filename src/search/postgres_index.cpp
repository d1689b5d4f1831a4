// store/postgres/migrations.cpp makes the tables.

#include "search/postgres_index.hpp"

#include <fmt/format.h>

#include "store/encoding.hpp"

namespace bida::search {

using store::ordered;
using store::postgres::Arguments;
using store::postgres::Arrays;
using store::postgres::Connection;
using store::postgres::Row;

namespace {

constexpr store::Column text_cell{};
constexpr store::Column number_cell{.type = store::Column::Type::number};
constexpr store::Column flag_cell{.type = store::Column::Type::flag};
constexpr store::Column bytes_cell{.type = store::Column::Type::bytes};

constexpr std::string_view header_columns = "first_seq, last_seq, first_time, last_time, chat_number, edits, is_closed";

const std::string select_last_pages = fmt::format(R"(
    SELECT w.place, found.* FROM unnest($1::text[], $2::int8[]) WITH ORDINALITY w (key, time, place), LATERAL (
      SELECT {} FROM search_pages WHERE chat = w.key AND first_time <= w.time
      ORDER BY first_time DESC, first_seq DESC LIMIT 1) found)",
                                                  header_columns);

// The inner look-up names no chat, so that only the GIN index can answer it.
const std::string select_stretches = fmt::format(R"(
    SELECT place, {0}, bytes, CASE WHEN position($7 IN entries) > 0 THEN entries END FROM (
      SELECT w.place, found.*, octet_length(entries)::int8 AS bytes,
        sum(octet_length(entries)) OVER (ROWS UNBOUNDED PRECEDING) AS total
      FROM unnest($1::text[], $2::int8[], $3::int8[], $4::text[]) WITH ORDINALITY w (key, low, top, keys, place), LATERAL (
        (SELECT {0}, entries FROM search_pages
         WHERE w.keys = '{{}}' AND chat = w.key AND first_seq > w.low - {1} AND first_seq <= w.top AND last_seq >= w.low
         ORDER BY first_seq DESC LIMIT $5)
        UNION ALL
        (SELECT page.* FROM (
           SELECT first_seq FROM (
             SELECT chat, first_seq FROM search_keys WHERE w.keys <> '{{}}' AND keys @> w.keys::int8[] OFFSET 0) keyed
           WHERE chat = w.key AND first_seq BETWEEN w.low AND w.top ORDER BY first_seq DESC LIMIT $5) newest,
         LATERAL (SELECT {0}, entries FROM search_pages WHERE chat = w.key AND first_seq = newest.first_seq OFFSET 0) page)
      ) found) counted
    WHERE total - bytes < $6)",
                                                 header_columns, most_page_messages);

const std::string upsert_pages = fmt::format(R"(
    INSERT INTO search_pages (chat, {}, entries)
    SELECT unnest($1::text[]), unnest($2::int8[]), unnest($3::int8[]), unnest($4::int8[]), unnest($5::int8[]),
      unnest($6::int8[]), unnest($7::int8[]), unnest($8::bool[]), unnest($9::bytea[])
    ON CONFLICT (chat, first_seq) DO UPDATE SET last_seq = excluded.last_seq, last_time = excluded.last_time,
      edits = excluded.edits, is_closed = excluded.is_closed, entries = excluded.entries)",
                                             header_columns);

std::string delete_from(std::string_view table) {
  return fmt::format(R"(
      DELETE FROM {0} WHERE ctid = ANY (ARRAY(
        SELECT found.ctid FROM unnest($1::text[], $2::int8[]) w (key, seq),
        LATERAL (SELECT ctid FROM {0} WHERE chat = w.key AND first_seq = w.seq OFFSET 0) found)))",
                     table);
}

std::string array_of(const std::vector<Key>& keys) {
  return fmt::format("{{{}}}", fmt::join(keys, ","));
}

class PostgresPages final : public Pages {
 public:
  explicit PostgresPages(Connection& database) : database_(database) {}

  void last_pages(std::span<const std::string_view> chats, std::span<const std::uint64_t> times,
                  const Visit& visit) override {
    Arrays cells({text_cell, number_cell});
    for (std::size_t index = 0; index < chats.size(); ++index) {
      cells.text(chats[index]);
      cells.number(times[index]);
    }
    database_.send(select_last_pages, cells.take(), [&](Row& row) {
      const std::size_t index = row.number() - 1;
      visit(index, header_in(row, chats[index]));
    });
    database_.wait();
  }

  void read(std::span<const Stretch> stretches, const PageLimits& limits, const Visit& visit) override {
    Arrays cells({text_cell, number_cell, number_cell, text_cell});
    for (const Stretch& stretch : stretches) {
      cells.text(stretch.chat);
      cells.number(stretch.low_seq);
      cells.number(stretch.top_seq);
      cells.text(array_of(stretch.keys));
    }
    Arguments arguments = cells.take();
    arguments.insert(arguments.end(),
                     {ordered(limits.per_stretch), ordered(limits.bytes), std::string(limits.needed_text)});
    // GIN has only bitmap scans, which the session turns off for all other statements.
    database_.send("SET LOCAL enable_bitmapscan = on");
    database_.send(select_stretches, arguments, [&](Row& row) {
      const std::size_t index = row.number() - 1;
      Page page = header_in(row, stretches[index].chat);
      row(page.bytes);
      if (!row.skip_null()) row(page.entries);
      visit(index, std::move(page));
    });
    database_.send("SET LOCAL enable_bitmapscan = off");
    database_.wait();
  }

 private:
  static Page header_in(Row& row, std::string_view chat) {
    Page page{std::string(chat)};
    row(page.first_seq, page.last_seq, page.first_time, page.last_time, page.chat_number, page.edits, page.is_closed);
    return page;
  }

  Connection& database_;
};

std::optional<Progress> fitting_progress(Connection& database, const chat::SearchMark& store_mark) {
  Progress found;
  database.send("SELECT mark, built_to FROM search_state WHERE version = $1", {ordered(index_version)}, [&](Row& row) {
    row(found.mark);
    if (!row.skip_null()) found.built_to = row.text();
  });
  database.wait();
  return store_mark.fits(found.mark) ? std::optional(found) : std::nullopt;
}

void send_progress(Connection& database, const Progress& progress) {
  const bool is_built = !progress.built_to;
  database.send("UPDATE search_state SET mark = $1, built_to = CASE WHEN NOT $2 THEN $3 END",
                {ordered(progress.mark), std::string(1, is_built ? '\1' : '\0'), progress.built_to.value_or("")});
}

// While it waits for its lock, as behind a backup, it holds up every search. So it soon gives up, and is tried again.
void send_truncation(Connection& database, const std::string& tables = "search_pages, search_keys, search_state") {
  database.send("SET LOCAL lock_timeout = '250ms'");
  database.send("TRUNCATE " + tables);
}

}  // namespace

void PostgresIndex::transact(const std::function<void(Connection&)>& send) {
  Connection& database = job_store_.job_session();
  database.undoing_on_damage([&] {
    database.send("BEGIN");
    send(database);
    database.send("COMMIT");
    database.wait();
  });
}

std::optional<Progress> PostgresIndex::progress(const chat::SearchMark& store_mark) {
  return fitting_progress(job_store_.job_session(), store_mark);
}

void PostgresIndex::clear(const Progress& progress) {
  transact([&](Connection& database) {
    send_truncation(database);
    database.send("INSERT INTO search_state (version) VALUES ($1)", {ordered(index_version)});
    send_progress(database, progress);
  });
}

void PostgresIndex::remove() {
  transact([](Connection& database) { send_truncation(database); });
}

// Another node may be the indexer. That one only ever updates the row.
void PostgresIndex::disown() {
  transact([](Connection& database) { send_truncation(database, "search_state"); });
}

void PostgresIndex::read(const Reading& reading) {
  transact([&](Connection& database) {
    PostgresPages pages(database);
    reading(pages);
  });
}

void PostgresIndex::read_beside(store::Source& snapshot, const Reading& reading) {
  Connection& database = dynamic_cast<store::postgres::Snapshot&>(snapshot).connection();
  chat::SearchMark store_mark;
  database.send("SELECT mark, next_mark FROM search_marks", {},
                [&](Row& row) { row(store_mark.mark, store_mark.next); });
  if (!fitting_progress(database, store_mark)) return;
  PostgresPages pages(database);
  reading(pages);
}

void PostgresIndex::write(const Update& update) {
  Arrays removed({text_cell, number_cell});
  for (const Page& page : update.removed) {
    removed.text(page.chat);
    removed.number(page.first_seq);
  }
  Arrays pages(
      {text_cell, number_cell, number_cell, number_cell, number_cell, number_cell, number_cell, flag_cell, bytes_cell});
  Arrays keys({text_cell, number_cell, text_cell});
  for (const Page& page : update.written) {
    pages.text(page.chat);
    for (const std::uint64_t number :
         {page.first_seq, page.last_seq, page.first_time, page.last_time, page.chat_number, page.edits}) {
      pages.number(number);
    }
    pages.flag(page.is_closed);
    pages.text(page.entries);
    if (!page.has_keys()) continue;
    keys.text(page.chat);
    keys.number(page.first_seq);
    keys.text(array_of(keys_of(page)));
  }
  transact([&](Connection& database) {
    const Arguments places = removed.take();
    database.send(delete_from("search_pages"), places);
    database.send(delete_from("search_keys"), places);
    database.send(upsert_pages, pages.take());
    database.send(R"(INSERT INTO search_keys (chat, first_seq, keys)
                     SELECT unnest($1::text[]), unnest($2::int8[]), unnest($3::text[])::int8[])",
                  keys.take());
  });
}

void PostgresIndex::save(const Progress& progress) {
  transact([&](Connection& database) { send_progress(database, progress); });
}

}  // namespace bida::search
