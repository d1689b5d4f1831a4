bida_test(search SOURCES sqlite_index_test.cpp words_test.cpp LINK bida_search bida_files)
