find_package(OpenSSL 3 REQUIRED)
find_package(fmt REQUIRED CONFIG)
pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq>=14)

bida_library(backup
  SOURCES database.cpp destination.cpp files.cpp folder.cpp manifest.cpp postgres_tool.cpp
  PRIVATE bida_postgres bida_rocksdb bida_server fmt::fmt OpenSSL::Crypto PkgConfig::libpq)
