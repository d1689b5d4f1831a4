find_package(SQLite3 3.38 REQUIRED)
find_package(fmt REQUIRED CONFIG)
pkg_check_modules(libxxhash REQUIRED IMPORTED_TARGET libxxhash)

bida_library(search
  SOURCES chat_update.cpp indexer.cpp keys.cpp lookup.cpp page.cpp postgres_index.cpp sqlite_index.cpp
  PUBLIC bida_jobs bida_postgres bida_sqlite
  PRIVATE bida_files fmt::fmt PkgConfig::libxxhash SQLite::SQLite3)
