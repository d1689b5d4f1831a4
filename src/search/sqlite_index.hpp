#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <shared_mutex>

#include "search/index.hpp"
#include "sqlite/database.hpp"

namespace bida::search {

/// A single machine's index: a SQLite file in a folder of its own, with the keys in FTS5.
class SqliteIndex final : public Index {
 public:
  /// It touches no file yet.
  explicit SqliteIndex(const std::filesystem::path& folder) : folder_(absolute(folder)) {}

  /// The most files that it holds open while so many threads search.
  static constexpr std::size_t descriptors(std::size_t threads) { return 2 * (threads + 1) + 1; }
  /// Of its files. From any thread.
  [[nodiscard]] std::uint64_t bytes() const;

  std::optional<Progress> progress(const chat::SearchMark& store_mark) override;
  void clear(const Progress& progress) override;
  void remove() override;
  void read(const Reading& reading) override;
  void write(const Update& update) override;
  void save(const Progress& progress) override;
  bool purge() override;

 private:
  void read_beside(store::Source& snapshot, const Reading& reading) override;

  [[nodiscard]] std::string file() const { return folder_ / "index.db"; }
  sqlite::Database take_reader();
  void adopt(sqlite::Database writer);
  std::uint64_t rowid_of(const Page& page);
  void remove_page(const Page& page);
  void write_page(const Page& page);

  std::filesystem::path folder_;
  std::optional<sqlite::Database> writer_;  ///< nothing while there is no index
  std::uint64_t next_to_purge_ = 0;
  /// Searches share it. The indexer takes it to open or remove the file.
  std::shared_mutex file_mutex_;
  std::mutex readers_mutex_;
  std::vector<sqlite::Database> free_readers_;
};

}  // namespace bida::search
