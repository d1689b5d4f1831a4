# The interface alone: all that the engine knows of stores.
add_library(bida_store INTERFACE)
target_link_libraries(bida_store INTERFACE bida_model)

bida_library(journal
  SOURCES journal/codec.cpp journal/index.cpp journal/journal_store.cpp journal/journal_store_read.cpp
          journal/bodies.cpp journal/export.cpp journal/hook_queues.cpp
  PUBLIC bida_store)

find_library(ROCKSDB_LIBRARY rocksdb REQUIRED)
bida_library(rocksdb
  SOURCES rocksdb/log_guard.cpp rocksdb/log_scan.cpp rocksdb/rocks_disk.cpp rocksdb/live_files.cpp
          rocksdb/file_lender.cpp
  PUBLIC bida_journal
  PRIVATE ${ROCKSDB_LIBRARY} Threads::Threads)

pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq>=14)
bida_library(postgres
  SOURCES postgres/connection.cpp postgres/importer.cpp postgres/postgres_store.cpp postgres/schema.cpp
          postgres/snapshot.cpp postgres/tables.cpp postgres/transaction.cpp postgres/values.cpp postgres/view.cpp
          postgres/postgres_hook_store.cpp postgres/view_fetch.cpp postgres/view_prefetch.cpp postgres/writes.cpp
  PUBLIC bida_store
  PRIVATE PkgConfig::libpq Threads::Threads)
