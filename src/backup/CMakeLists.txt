find_package(OpenSSL 3 REQUIRED)
find_package(fmt REQUIRED CONFIG)
pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq>=14)

bida_library(backup
  SOURCES copying.cpp database.cpp destination.cpp folder.cpp manifest.cpp postgres_script.cpp postgres_tool.cpp
          survey.cpp user_files.cpp
  PRIVATE bida_files bida_postgres bida_rocksdb bida_server fmt::fmt OpenSSL::Crypto PkgConfig::libpq)
