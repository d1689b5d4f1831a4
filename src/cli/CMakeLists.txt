find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
find_package(CLI11 REQUIRED CONFIG)
find_package(fmt REQUIRED CONFIG)

add_executable(bida
  main.cpp arguments.cpp command.cpp config_file.cpp help.cpp settings.cpp text.cpp)
bida_configure(bida)
set_target_properties(bida PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(bida PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bida PRIVATE Boost::json CLI11::CLI11 fmt::fmt Threads::Threads)

# The server's side.
target_sources(bida PRIVATE serve.cpp server_flags.cpp token.cpp)
target_link_libraries(bida PRIVATE bida_server)

# Clients.
