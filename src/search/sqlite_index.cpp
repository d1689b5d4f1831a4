// The keys are spread over many FTS5 tables by their slice. FTS5 drops a removed entry from the file only when it
// merges a whole table, so each of those merges is short, and only the tables that have had a removal need one.

#include "search/sqlite_index.hpp"

#include <fmt/format.h>
#include <sqlite3.h>
#include <xxhash.h>

#include <algorithm>
#include <array>

#include "files/file.hpp"
#include "files/folders.hpp"
#include "files/rollback.hpp"

namespace bida::search {

namespace fs = std::filesystem;
using sqlite::Database;
using sqlite::Rows;

namespace {

constexpr std::size_t key_tables = 64;

constexpr const char* file_settings = R"(
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = FULL;
  PRAGMA secure_delete = ON;
  PRAGMA temp_store = MEMORY;
  PRAGMA cache_size = -16384;
  PRAGMA wal_autocheckpoint = 4096;
  PRAGMA journal_size_limit = 33554432;
  PRAGMA busy_timeout = 1000;
)";

constexpr const char* reader_settings = "PRAGMA query_only = ON; PRAGMA busy_timeout = 1000;";

constexpr const char* file_tables = R"(
  CREATE TABLE pages (
    id INTEGER PRIMARY KEY, chat TEXT NOT NULL, first_seq INTEGER NOT NULL, last_seq INTEGER NOT NULL,
    first_time INTEGER NOT NULL, last_time INTEGER NOT NULL, chat_number INTEGER NOT NULL, edits INTEGER NOT NULL,
    is_closed INTEGER NOT NULL, checksum INTEGER NOT NULL, entries BLOB NOT NULL, UNIQUE (chat, first_seq));
  CREATE INDEX pages_by_time ON pages (chat, first_time, first_seq);
  CREATE TABLE progress (mark INTEGER NOT NULL, is_built INTEGER NOT NULL, built_to TEXT NOT NULL);
  INSERT INTO progress VALUES (0, 0, '');
  CREATE TABLE key_tables (number INTEGER PRIMARY KEY, has_removals INTEGER NOT NULL);
)";

const std::string select_header = "SELECT first_seq, last_seq, first_time, last_time, chat_number, edits, is_closed";
const std::string page_row = select_header + ", checksum, entries FROM pages ";
const std::string last_page_by_time =
    select_header + " FROM pages WHERE chat = ? AND first_time <= ? ORDER BY first_time DESC, first_seq DESC LIMIT 1";
const std::string page_by_id = page_row + "WHERE id = ? AND chat = ?";
const std::string pages_of_stretch =
    page_row + fmt::format("WHERE chat = ?1 AND first_seq > ?2 - {} AND first_seq <= ?3 ORDER BY first_seq DESC",
                           most_page_messages);

/// The statements of one FTS5 table. A page's rowid there is its `id`, followed by its place in its slice.
struct KeyTable {
  std::uint64_t number = 0;
  std::string create;
  std::string insert;
  std::string remove;
  std::string match;
  std::string merge;
};

const KeyTable& key_table_numbered(std::uint64_t number) {
  static const std::array<KeyTable, key_tables> all = [] {
    std::array<KeyTable, key_tables> made;
    for (std::size_t index = 0; index < key_tables; ++index) {
      const std::string name = fmt::format("keys_{}", index);
      made.at(index) = {index,
                        fmt::format("CREATE VIRTUAL TABLE {} USING fts5(keys, content = '', columnsize = 0, "
                                    "detail = none, tokenize = ascii)",
                                    name),
                        fmt::format("INSERT INTO {} (rowid, keys) VALUES (?, ?)", name),
                        fmt::format("INSERT INTO {0} ({0}, rowid, keys) VALUES ('delete', ?, ?)", name),
                        fmt::format("SELECT rowid FROM {0} WHERE {0} MATCH ?", name),
                        fmt::format("INSERT INTO {0} ({0}) VALUES ('optimize')", name)};
    }
    return made;
  }();
  return all.at(number % key_tables);
}

const KeyTable& key_table_of(const std::vector<Key>& keys) {
  return key_table_numbered(keys.front() >> gram_bits);
}

/// As a document or a query. FTS5's `ascii` tokenizer takes any byte above 127 for a letter, so each byte holds 7 bits.
std::string tokens_of(const std::vector<Key>& keys) {
  constexpr unsigned bits_per_byte = 7;
  constexpr unsigned key_bytes = 9;
  constexpr Key letter = 0x80;
  std::string tokens;
  for (const Key key : keys) {
    for (unsigned place = key_bytes; place > 0; --place) {
      tokens += static_cast<char>(key >> (place - 1) * bits_per_byte | letter);
    }
    tokens += ' ';
  }
  return tokens;
}

// SQLITE_ERROR comes from statements that are known to be right, so it means that a table is not as it should be.
void throw_index_error(int status, const char* message) {
  const std::string line = std::string("the search index: ") + message;
  const bool is_broken =
      status == SQLITE_CORRUPT || status == SQLITE_NOTADB || status == SQLITE_ERROR || status == SQLITE_CONSTRAINT;
  if (is_broken) throw BrokenIndex("", line);
  throw store::Failure(line);
}

/// SQLite has no checksums of its own.
std::int64_t checksum_of(const Page& page) {
  const std::uint64_t seed = page.first_seq + page.last_seq + page.first_time + page.last_time;
  return static_cast<std::int64_t>(XXH3_64bits_withSeed(page.entries.data(), page.entries.size(), seed));
}

void in_transaction(Database& database, const auto& work) {
  database.run("BEGIN");
  files::Rollback rollback([&] { database.rollback(); });
  work();
  database.run("COMMIT");
  rollback.keep();
}

void save_progress(Database& database, const Progress& progress) {
  database.run("UPDATE progress SET mark = ?, is_built = ?, built_to = ?", progress.mark, !progress.built_to,
               progress.built_to.value_or(""));
}

std::optional<Progress> load_progress(Database& database, const chat::SearchMark& store_mark) {
  Rows row = database.select("SELECT mark, is_built, built_to FROM progress");
  if (!row.next()) return std::nullopt;
  const Progress found{row.count(0), row.flag(1) ? std::nullopt : std::optional(row.text(2))};
  return store_mark.fits(found.mark) ? std::optional(found) : std::nullopt;
}

class SqlitePages final : public Pages {
 public:
  explicit SqlitePages(Database& database) : database_(database) {}

  void last_pages(std::span<const std::string_view> chats, std::span<const std::uint64_t> times,
                  const Visit& visit) override {
    for (std::size_t index = 0; index < chats.size(); ++index) {
      Rows row = database_.select(last_page_by_time.c_str(), chats[index], times[index]);
      if (row.next()) visit(index, header_in(row, chats[index]));
    }
  }

  void read(std::span<const Stretch> stretches, const PageLimits& limits, const Visit& visit) override {
    std::uint64_t bytes = 0;
    for (std::size_t index = 0; index < stretches.size() && bytes < limits.bytes; ++index) {
      const Stretch& stretch = stretches[index];
      std::uint64_t count = 0;
      const auto take = [&](Rows& row) {
        if (!row.next()) return false;
        Page page = page_in(row, stretch.chat);
        if (page.last_seq < stretch.low_seq) return false;
        bytes += page.bytes;
        visit(index, std::move(page));
        return ++count < limits.per_stretch && bytes < limits.bytes;
      };
      if (stretch.keys.empty()) {
        Rows rows = database_.select(pages_of_stretch.c_str(), stretch.chat, stretch.low_seq, stretch.top_seq);
        while (take(rows)) continue;
        continue;
      }
      for (const auto& [first_seq, id] : pages_with_keys(stretch)) {
        Rows row = database_.select(page_by_id.c_str(), id, stretch.chat);
        if (!take(row) && (count == limits.per_stretch || bytes >= limits.bytes)) break;
      }
    }
  }

 private:
  static Page header_in(const Rows& row, std::string_view chat) {
    int column = 0;
    const auto number = [&] { return row.count(column++); };
    return {std::string(chat), number(), number(), number(), number(), number(), number(), number() != 0};
  }

  static Page page_in(const Rows& row, std::string_view chat) {
    constexpr int checksum_column = 7;
    Page page = header_in(row, chat);
    page.entries = row.text(checksum_column + 1);
    page.bytes = page.entries.size();
    if (row.integer(checksum_column) != checksum_of(page))
      throw_index_error(SQLITE_CORRUPT, "a page fails its checksum");
    return page;
  }

  /// Each one's `first_seq` and `id`, from the top down.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> pages_with_keys(const Stretch& stretch) {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> found;
    const KeyTable& table = key_table_of(stretch.keys);
    if (!has(table)) return found;
    const std::string tokens = tokens_of(stretch.keys);
    for (Rows rows = database_.select(table.match.c_str(), tokens); rows.next();) {
      const std::uint64_t first_seq = start_of_slice(stretch.top_seq) + rows.count(0) % slice_seqs;
      if (first_seq >= stretch.low_seq && first_seq <= stretch.top_seq) {
        found.emplace_back(first_seq, rows.count(0) / slice_seqs);
      }
    }
    std::ranges::sort(found, std::greater());
    return found;
  }

  /// A table is made when it gets its first key.
  bool has(const KeyTable& table) {
    if (made_tables_.empty()) {
      made_tables_.resize(key_tables);
      for (Rows rows = database_.select("SELECT number FROM key_tables"); rows.next();) {
        made_tables_[rows.count(0) % key_tables] = true;
      }
    }
    return made_tables_[table.number];
  }

  Database& database_;
  std::vector<bool> made_tables_;
};

void read_pages(Database& database, const Index::Reading& reading) {
  SqlitePages pages(database);
  in_transaction(database, [&] { reading(pages); });
}

}  // namespace

std::uint64_t SqliteIndex::bytes() const {
  std::uint64_t sum = 0;
  for (const char* suffix : {"", "-wal"}) {
    std::error_code missing;
    const std::uint64_t size = fs::file_size(file() + suffix, missing);
    if (!missing) sum += size;
  }
  return sum;
}

std::optional<Progress> SqliteIndex::progress(const chat::SearchMark& store_mark) {
  if (!fs::exists(file())) return std::nullopt;
  if (writer_) return load_progress(*writer_, store_mark);
  Database opened(file(), throw_index_error);
  opened.script(file_settings);
  if (Rows row = opened.select("PRAGMA user_version"); !row.next() || row.count(0) != index_version)
    return std::nullopt;
  std::optional<Progress> found = load_progress(opened, store_mark);
  if (found) adopt(std::move(opened));
  return found;
}

void SqliteIndex::remove() {
  const std::lock_guard lock(file_mutex_);
  free_readers_.clear();
  writer_.reset();
  fs::remove_all(folder_);
}

void SqliteIndex::clear(const Progress& progress) {
  remove();
  files::make_folders(folder_);
  files::write_file(file(), "");
  Database made(file(), throw_index_error);
  made.script(file_settings);
  in_transaction(made, [&] {
    made.script(file_tables);
    made.script(fmt::format("PRAGMA user_version = {}", index_version).c_str());
    save_progress(made, progress);
  });
  adopt(std::move(made));
}

void SqliteIndex::adopt(Database writer) {
  const std::lock_guard lock(file_mutex_);
  writer_ = std::move(writer);
}

void SqliteIndex::read(const Reading& reading) {
  read_pages(*writer_, reading);
}

Database SqliteIndex::take_reader() {
  if (const std::lock_guard lock(readers_mutex_); !free_readers_.empty()) {
    Database reader = std::move(free_readers_.back());
    free_readers_.pop_back();
    return reader;
  }
  if (std::error_code unknown; !fs::exists(file(), unknown) && !unknown)
    throw_index_error(SQLITE_NOTADB, "its file is gone");
  Database reader(file(), throw_index_error);
  reader.script(reader_settings);
  return reader;
}

void SqliteIndex::read_beside(store::Source& /*snapshot*/, const Reading& reading) {
  const std::shared_lock file_lock(file_mutex_);
  if (!writer_) return;
  Database reader = take_reader();
  read_pages(reader, reading);
  const std::lock_guard lock(readers_mutex_);
  free_readers_.push_back(std::move(reader));
}

void SqliteIndex::write(const Update& update) {
  in_transaction(*writer_, [&] {
    for (const Page& page : update.removed) remove_page(page);
    for (const Page& page : update.written) write_page(page);
  });
}

// The log is written in order, so one sync at the end of a round will do.
void SqliteIndex::save(const Progress& progress) {
  writer_->script("PRAGMA synchronous = FULL");
  save_progress(*writer_, progress);
  writer_->script("PRAGMA synchronous = NORMAL");
}

std::uint64_t SqliteIndex::rowid_of(const Page& page) {
  Rows row = writer_->select("SELECT id FROM pages WHERE chat = ? AND first_seq = ?", page.chat, page.first_seq);
  if (!row.next()) throw_index_error(SQLITE_CORRUPT, "a page is missing");
  return row.count(0) * slice_seqs + page.first_seq % slice_seqs;
}

void SqliteIndex::remove_page(const Page& page) {
  if (const std::vector<Key> keys = keys_of(page); !keys.empty()) {
    const KeyTable& table = key_table_of(keys);
    writer_->run(table.remove.c_str(), rowid_of(page), tokens_of(keys));
    writer_->run("UPDATE key_tables SET has_removals = 1 WHERE number = ?", table.number);
  }
  writer_->run("DELETE FROM pages WHERE chat = ? AND first_seq = ?", page.chat, page.first_seq);
}

void SqliteIndex::write_page(const Page& page) {
  const std::span<const std::byte> entries = std::as_bytes(std::span(page.entries));
  writer_->run(R"(
      INSERT INTO pages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (chat, first_seq) DO UPDATE
      SET (last_seq, last_time, edits, is_closed, checksum, entries) = (?3, ?5, ?7, ?8, ?9, ?10))",
               page.chat, page.first_seq, page.last_seq, page.first_time, page.last_time, page.chat_number, page.edits,
               page.is_closed, checksum_of(page), entries);
  const std::vector<Key> keys = keys_of(page);
  if (keys.empty()) return;
  const KeyTable& table = key_table_of(keys);
  writer_->run("INSERT OR IGNORE INTO key_tables VALUES (?, 0)", table.number);
  if (writer_->changed_rows() > 0) writer_->script(table.create.c_str());
  writer_->run(table.insert.c_str(), rowid_of(page), tokens_of(keys));
}

// A round goes through the tables in order, so that it ends however many removals come meanwhile.
bool SqliteIndex::purge() {
  std::optional<std::uint64_t> next;
  if (Rows row = writer_->select("SELECT number FROM key_tables WHERE has_removals AND number >= ?", next_to_purge_);
      row.next()) {
    next = row.count(0);
  }
  if (next) {
    in_transaction(*writer_, [&] {
      writer_->run(key_table_numbered(*next).merge.c_str());
      writer_->run("UPDATE key_tables SET has_removals = 0 WHERE number = ?", *next);
    });
    next_to_purge_ = *next + 1;
    return true;
  }
  // The log has earlier versions of pages. A search that is under way keeps it from being emptied.
  Rows checkpoint = writer_->select("PRAGMA wal_checkpoint(TRUNCATE)");
  if (checkpoint.next() && checkpoint.flag(0)) return true;
  next_to_purge_ = 0;
  return false;
}

}  // namespace bida::search
