# An app's project, as docs/cpp-sdk.md describes it. The test only configures it.
cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES CXX)

add_subdirectory(../../.. bida EXCLUDE_FROM_ALL)
add_executable(app ../../../examples/bot/main.cpp)
target_link_libraries(app PRIVATE bida::sdk)

if(TARGET bida_store OR TARGET bida_server)
  message(FATAL_ERROR "adding the SDK brought in the server")
endif()
