add_executable(redis_bench redis_bench.cpp)
bida_configure(redis_bench)
target_link_libraries(redis_bench PRIVATE bida_bench)
