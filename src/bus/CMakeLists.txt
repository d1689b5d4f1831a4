add_library(bida_bus INTERFACE)
target_include_directories(bida_bus INTERFACE ${PROJECT_SOURCE_DIR}/src)

pkg_check_modules(libnats REQUIRED IMPORTED_TARGET libnats)
pkg_check_modules(libcurl REQUIRED IMPORTED_TARGET libcurl>=7.85)
bida_library(nats
  SOURCES nats/interrupter.cpp nats/nats_bus.cpp nats/nats_link.cpp nats/wire.cpp
  PUBLIC bida_bus
  PRIVATE bida_protocol PkgConfig::libcurl PkgConfig::libnats Threads::Threads)
