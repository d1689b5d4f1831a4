# find_package(bida) gives the target bida::sdk.
include(CMakeFindDependencyMacro)
find_dependency(Boost 1.81 CONFIG COMPONENTS json)
find_dependency(OpenSSL 3)
find_dependency(SQLite3 3.38)
find_dependency(Threads)

include(${CMAKE_CURRENT_LIST_DIR}/bida-targets.cmake)
