bida_library(files SOURCES file.cpp folders.cpp)
