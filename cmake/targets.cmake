# How every target is declared. Each folder is one target and links only what it may use.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

option(BIDA_WERROR "Treat compiler warnings as errors" OFF)

find_package(Threads REQUIRED)

function(bida_configure target)
  target_compile_definitions(${target} PRIVATE BIDA_VERSION="${PROJECT_VERSION}")
  # Designated initializers leave fields at their defaults on purpose. g++ 12 reports overlaps that cannot happen
  # inside std::string when optimizing (GCC bug 105329).
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wnon-virtual-dtor -Wno-missing-field-initializers
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict> $<$<BOOL:${BIDA_WERROR}>:-Werror>)
endfunction()

# bida_library(chat SOURCES a.cpp PUBLIC bida_protocol PRIVATE ...) makes the static library bida_chat.
function(bida_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(bida_${name} STATIC ${arg_SOURCES})
  bida_configure(bida_${name})
  target_include_directories(bida_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  target_link_libraries(bida_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# For a library that every message goes through. In a file as large as a unity build's, g++ uses up its allowance for
# inlining before it reaches the code that matters.
function(bida_hot name)
  target_compile_options(bida_${name} PRIVATE
    $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=300 --param=max-inline-insns-single=150
      --param=max-inline-insns-auto=60 --param=early-inlining-insns=14 -fvect-cost-model=dynamic>)
endfunction()

# bida_test(chat SOURCES a_test.cpp LINK bida_chat) makes the GoogleTest program chat_test.
function(bida_test name)
  cmake_parse_arguments(arg "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name}_test ${arg_SOURCES})
  bida_configure(${name}_test)
  # Test bodies are large and run once: optimizing them would double the build time.
  target_compile_options(${name}_test PRIVATE -O0)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_test PRIVATE ${arg_LINK} GTest::gtest_main)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
endfunction()
