find_package(fmt REQUIRED CONFIG)

bida_library(bench
  SOURCES admin.cpp bida_wire.cpp busy/busy.cpp busy/bystanders.cpp busy/kinds.cpp catch_up.cpp checker.cpp day/day.cpp
    day/fill.cpp day/ledger.cpp day/population.cpp day/traffic.cpp device.cpp histogram.cpp large.cpp link.cpp load.cpp
    report.cpp sdk_load.cpp stream.cpp workloads.cpp
  PUBLIC bida_protocol
  PRIVATE bida_files bida_sdk fmt::fmt Threads::Threads)
