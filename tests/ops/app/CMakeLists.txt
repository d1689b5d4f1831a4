# An app's project, for scripts/try-packages. It takes the SDK from the git URL in BIDA_GIT, or else finds it installed.
cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES CXX)

if(BIDA_GIT)
  include(FetchContent)
  FetchContent_Declare(bida GIT_REPOSITORY ${BIDA_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(bida)
else()
  find_package(bida 0.1 REQUIRED)
endif()

add_executable(app main.cpp)
target_link_libraries(app PRIVATE bida::sdk)

if(TARGET bida_store OR TARGET bida_server)
  message(FATAL_ERROR "adding the SDK brought in the server")
endif()
