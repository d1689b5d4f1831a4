find_package(SQLite3 3.38 REQUIRED)

bida_library(sqlite SOURCES database.cpp scrubbing_vfs.cpp PRIVATE SQLite::SQLite3)
