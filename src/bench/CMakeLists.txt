find_package(fmt REQUIRED CONFIG)

bida_library(bench
  SOURCES bida_wire.cpp catch_up.cpp checker.cpp histogram.cpp link.cpp load.cpp report.cpp sdk_load.cpp workloads.cpp
  PUBLIC bida_protocol
  PRIVATE bida_files bida_sdk fmt::fmt)
