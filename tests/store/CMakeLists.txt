# An object library, so that the linker keeps tests that nothing refers to.
add_library(bida_store_contract OBJECT contract.cpp model_store.cpp random_records.cpp workload.cpp)
bida_configure(bida_store_contract)
target_compile_options(bida_store_contract PRIVATE -O0)
target_include_directories(bida_store_contract PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(bida_store_contract PUBLIC bida_chat GTest::gtest)

bida_test(store
  SOURCES damage_test.cpp damaged_table_test.cpp declarations_test.cpp failing_disk_test.cpp format_test.cpp
          journal_store_test.cpp power_loss_test.cpp read_cache_test.cpp record_cache_test.cpp rocks_disk_test.cpp
          simulated_file_system.cpp simulated_files.cpp simulated_store.cpp upgrade_test.cpp
  LINK bida_store_contract bida_rocksdb ${ROCKSDB_LIBRARY})
target_compile_definitions(store_test PRIVATE BIDA_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}")
