# The interface alone: all that the engine knows of stores.
add_library(bida_store INTERFACE)
target_link_libraries(bida_store INTERFACE bida_model)

find_package(Boost 1.81 REQUIRED CONFIG)
bida_library(journal
  SOURCES journal/codec.cpp journal/index.cpp journal/journal_store.cpp journal/journal_store_read.cpp
          journal/bodies.cpp journal/edits.cpp journal/layer.cpp journal/layer_write.cpp journal/run.cpp
          journal/export.cpp journal/hook_queues.cpp journal/damage.cpp journal/survey.cpp
  PUBLIC bida_store
  PRIVATE Boost::headers)
bida_hot(journal)

find_library(ROCKSDB_LIBRARY rocksdb REQUIRED)
pkg_check_modules(libxxhash REQUIRED IMPORTED_TARGET libxxhash)
bida_library(rocksdb
  SOURCES rocksdb/files.cpp rocksdb/journal_files.cpp rocksdb/manifest_guard.cpp rocksdb/manifest_scan.cpp
          rocksdb/table_files.cpp rocksdb/rocks_disk.cpp rocksdb/live_files.cpp
          rocksdb/file_lender.cpp rocksdb/compactions.cpp rocksdb/purge.cpp rocksdb/table_guard.cpp
          rocksdb/damage_locator.cpp rocksdb/table_check.cpp
  PUBLIC bida_journal
  PRIVATE ${ROCKSDB_LIBRARY} PkgConfig::libxxhash Threads::Threads)

pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq>=14)
bida_library(postgres
  SOURCES postgres/connection.cpp postgres/importer.cpp postgres/postgres_store.cpp postgres/schema.cpp
          postgres/snapshot.cpp postgres/tables.cpp postgres/transaction.cpp postgres/values.cpp postgres/view.cpp
          postgres/postgres_hook_store.cpp postgres/view_fetch.cpp postgres/view_prefetch.cpp postgres/writes.cpp
  PUBLIC bida_store
  PRIVATE PkgConfig::libpq Threads::Threads)
