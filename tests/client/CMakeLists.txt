bida_test(client_core
  SOURCES core_test.cpp exchanges_test.cpp rig.cpp state_file_test.cpp
  LINK bida::sdk bida_client_core bida_client_sqlite bida_client_transport bida_test_support)
target_compile_definitions(client_core_test PRIVATE BIDA_EXCHANGES="${PROJECT_SOURCE_DIR}/tests/exchanges")
