find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(SQLite3 3.38 REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG)

set(public_headers $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

# The logic, with no I/O: a simulator links this alone.
bida_library(client_core
  SOURCES
    client/core/conflicts.cpp client/core/core.cpp client/core/core_input.cpp client/core/core_output.cpp client/core/edits.cpp client/core/excerpt.cpp
    client/core/ids.cpp client/core/ledger.cpp client/core/link.cpp client/core/loader.cpp client/core/message_json.cpp client/core/message_windows.cpp
    client/core/notices.cpp client/core/outbox.cpp client/core/pages.cpp client/core/pruner.cpp client/core/send_order.cpp client/core/signals.cpp
    client/core/view_events.cpp client/core/view_loads.cpp client/core/view_reads.cpp client/core/window.cpp
  PUBLIC bida_protocol
  PRIVATE OpenSSL::Crypto)
target_include_directories(bida_client_core PUBLIC ${public_headers} $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)

bida_library(client_sqlite
  SOURCES client/sqlite/database.cpp client/sqlite/schema.cpp client/sqlite/scrubbing_vfs.cpp client/sqlite/sqlite_store.cpp client/sqlite/state_file.cpp
  PUBLIC bida_client_core
  PRIVATE SQLite::SQLite3)

bida_library(client_transport
  SOURCES client/transport/addresses.cpp client/transport/endpoint.cpp client/transport/transport.cpp
  PRIVATE bida_tls Threads::Threads)
target_include_directories(bida_client_transport PUBLIC ${public_headers} $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
# In a unity build g++ takes transport.cpp for a header.
target_compile_options(bida_client_transport PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

bida_library(sdk
  SOURCES client/client.cpp client/client_reads.cpp client/client_writes.cpp client/dispatcher.cpp client/driver.cpp
    client/message_window.cpp
  PUBLIC Threads::Threads
  PRIVATE bida_client_core bida_client_sqlite bida_client_transport)
target_include_directories(bida_sdk PUBLIC ${public_headers})
target_compile_features(bida_sdk PUBLIC cxx_std_20)
add_library(bida::sdk ALIAS bida_sdk)
