find_package(OpenSSL 3 REQUIRED)
pkg_check_modules(libcurl REQUIRED IMPORTED_TARGET libcurl>=7.85)

bida_library(hooks
  SOURCES check.cpp dispatcher.cpp gate.cpp http_client.cpp payload.cpp schedule.cpp signing.cpp webhook.cpp
  PUBLIC bida_store
  PRIVATE bida_chat OpenSSL::Crypto PkgConfig::libcurl)
