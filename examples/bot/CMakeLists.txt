add_executable(example_bot main.cpp)
bida_configure(example_bot)
target_link_libraries(example_bot PRIVATE bida::sdk)
