find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(SQLite3 3.38 REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG)

# The logic, with no I/O: a simulator links this alone.
bida_library(client_core
  SOURCES
    core/conflicts.cpp core/core.cpp core/core_input.cpp core/core_output.cpp core/edits.cpp core/excerpt.cpp
    core/ids.cpp core/ledger.cpp core/link.cpp core/loader.cpp core/message_json.cpp core/message_windows.cpp
    core/notices.cpp core/outbox.cpp core/pages.cpp core/pruner.cpp core/send_order.cpp core/signals.cpp
    core/view_events.cpp core/view_loads.cpp core/view_reads.cpp core/window.cpp
  PUBLIC bida_protocol
  PRIVATE OpenSSL::Crypto)
target_include_directories(bida_client_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

bida_library(client_sqlite
  SOURCES sqlite/database.cpp sqlite/schema.cpp sqlite/scrubbing_vfs.cpp sqlite/sqlite_store.cpp sqlite/state_file.cpp
  PUBLIC bida_client_core
  PRIVATE SQLite::SQLite3)

bida_library(client_transport
  SOURCES transport/addresses.cpp transport/endpoint.cpp transport/transport.cpp
  PRIVATE bida_tls Threads::Threads)
target_include_directories(bida_client_transport PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# In a unity build g++ takes transport.cpp for a header.
target_compile_options(bida_client_transport PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

bida_library(sdk
  SOURCES client.cpp client_reads.cpp client_writes.cpp dispatcher.cpp driver.cpp message_window.cpp
  PUBLIC Threads::Threads
  PRIVATE bida_client_core bida_client_sqlite bida_client_transport)
target_include_directories(bida_sdk PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(bida_sdk PUBLIC cxx_std_20)
add_library(bida::sdk ALIAS bida_sdk)
