find_package(Boost 1.81 REQUIRED CONFIG)
find_package(fmt REQUIRED CONFIG)

bida_library(bench
  SOURCES admin.cpp bida_wire.cpp busy/busy.cpp busy/bystanders.cpp busy/kinds.cpp catch_up.cpp checker.cpp day/day.cpp
    day/fill.cpp day/ledger.cpp day/population.cpp day/traffic.cpp device.cpp histogram.cpp large.cpp link.cpp load.cpp
    report.cpp sdk_load.cpp search/archive.cpp search/corpus.cpp search/queries.cpp search/search.cpp
    search/searcher.cpp stream.cpp workloads.cpp
  PUBLIC bida_protocol
  PRIVATE bida_files bida_sdk Boost::headers fmt::fmt Threads::Threads)
