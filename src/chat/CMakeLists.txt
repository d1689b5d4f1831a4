find_package(ICU REQUIRED COMPONENTS uc)
pkg_check_modules(libsodium REQUIRED IMPORTED_TARGET libsodium)

bida_library(chat
  SOURCES access.cpp decide.cpp deletion.cpp fan_out.cpp groups.cpp hooks.cpp inbox.cpp membership.cpp messages.cpp
          moderation.cpp queries.cpp reactions.cpp receipts.cpp render.cpp request_hash.cpp signals.cpp state.cpp touches.cpp
          inbox_search.cpp trace.cpp
  PUBLIC bida_model
  PRIVATE ICU::uc PkgConfig::libsodium)
bida_hot(chat)
