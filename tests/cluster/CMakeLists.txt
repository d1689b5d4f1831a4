# One CTest test for the whole program, so that PostgreSQL starts once.
add_executable(postgres_test database.cpp postgres_store_test.cpp runs_test.cpp schema_test.cpp)
bida_configure(postgres_test)
target_compile_options(postgres_test PRIVATE -O0)
target_compile_definitions(postgres_test
  PRIVATE BIDA_CLUSTER_SCRIPT="${PROJECT_SOURCE_DIR}/scripts/cluster" BIDA_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(postgres_test PRIVATE bida_postgres bida_store_contract bida_test_support GTest::gtest_main)
add_test(NAME PostgresStore COMMAND postgres_test)
set_tests_properties(PostgresStore PROPERTIES TIMEOUT 300)
