find_package(OpenSSL REQUIRED COMPONENTS Crypto)

bida_library(test_support SOURCES process.cpp proxy.cpp server.cpp PUBLIC Threads::Threads PRIVATE bida_protocol OpenSSL::Crypto)
target_include_directories(bida_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(bida_test_support PRIVATE BIDA_BUILT_BINARY="${PROJECT_BINARY_DIR}/bida")
target_compile_options(bida_test_support PRIVATE -O0)
