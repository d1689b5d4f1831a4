add_library(bida_bus INTERFACE)
target_include_directories(bida_bus INTERFACE ${PROJECT_SOURCE_DIR}/src)
