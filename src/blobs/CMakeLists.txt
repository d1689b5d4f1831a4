find_package(fmt REQUIRED CONFIG)
find_package(OpenSSL 3 REQUIRED)
pkg_check_modules(libcurl REQUIRED IMPORTED_TARGET libcurl>=7.85)

bida_library(blobs
  SOURCES blobs.cpp bucket.cpp folder.cpp running_hash.cpp s3.cpp
  PUBLIC bida_files OpenSSL::Crypto
  PRIVATE bida_protocol fmt::fmt PkgConfig::libcurl)
