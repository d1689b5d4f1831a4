find_package(ICU REQUIRED COMPONENTS uc)
pkg_check_modules(libsodium REQUIRED IMPORTED_TARGET libsodium)

# A feature's folder needs no line here.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
bida_library(chat SOURCES ${sources} PUBLIC bida_store ICU::uc PRIVATE PkgConfig::libsodium)
bida_hot(chat)
