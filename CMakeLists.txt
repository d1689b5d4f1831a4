cmake_minimum_required(VERSION 3.25)
project(bida VERSION 0.1.0 DESCRIPTION "A chat server whose messages arrive once and in order" LANGUAGES CXX)

option(BIDA_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})

include(cmake/targets.cmake)

foreach(part protocol model chat delivery store bus engine server client bench cli)
  add_subdirectory(src/${part})
endforeach()

if(BIDA_TESTS)
  add_subdirectory(bench)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
  file(GLOB suites CONFIGURE_DEPENDS tests/*/CMakeLists.txt examples/CMakeLists.txt examples/*/CMakeLists.txt)
  foreach(suite ${suites})
    cmake_path(GET suite PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endif()
