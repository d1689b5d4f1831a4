add_executable(example_bot main.cpp)
bida_configure(example_bot)
target_link_libraries(example_bot PRIVATE bida::sdk)

add_executable(example_streaming_bot streaming.cpp)
bida_configure(example_streaming_bot)
target_link_libraries(example_streaming_bot PRIVATE bida::sdk)
