find_package(Boost 1.81 REQUIRED CONFIG)

# Tables and the interface: all that the rules and the engine know of stores.
bida_library(store SOURCES read_cache.cpp PUBLIC bida_model Boost::headers)

bida_library(journal
  SOURCES local/bodies.cpp local/damage.cpp local/edits.cpp local/export.cpp local/index.cpp local/index_view.cpp
          local/journal.cpp local/journal_store.cpp local/journal_store_purge.cpp local/journal_store_read.cpp
          local/memtable.cpp local/memtable_read.cpp local/memtable_write.cpp local/migrations.cpp local/packs.cpp
          local/queues.cpp local/run.cpp local/table_reader.cpp
  PUBLIC bida_store)
bida_hot(journal)

find_library(ROCKSDB_LIBRARY rocksdb REQUIRED)
pkg_check_modules(libxxhash REQUIRED IMPORTED_TARGET libxxhash)
bida_library(rocksdb
  SOURCES local/rocksdb/files.cpp local/rocksdb/journal_files.cpp local/rocksdb/manifest_guard.cpp local/rocksdb/manifest_scan.cpp
          local/rocksdb/table_files.cpp local/rocksdb/rocks_disk.cpp local/rocksdb/live_files.cpp
          local/rocksdb/file_lender.cpp local/rocksdb/compactions.cpp local/rocksdb/purge.cpp local/rocksdb/table_guard.cpp
          local/rocksdb/damage_locator.cpp local/rocksdb/table_check.cpp local/rocksdb/brake.cpp
          local/rocksdb/tuning.cpp local/cached_rows.cpp local/record_cache.cpp
  PUBLIC bida_journal
  PRIVATE ${ROCKSDB_LIBRARY} PkgConfig::libxxhash Threads::Threads)

find_package(fmt REQUIRED CONFIG)
pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq>=14)
bida_library(postgres
  SOURCES postgres/connection.cpp postgres/importer.cpp postgres/migrations.cpp postgres/postgres_store.cpp
          postgres/schema.cpp postgres/snapshot.cpp postgres/statements.cpp postgres/transaction.cpp
          postgres/values.cpp postgres/view.cpp
  PUBLIC bida_store
  PRIVATE fmt::fmt PkgConfig::libpq Threads::Threads)
