bida_library(jobs SOURCES retention.cpp runner.cpp PUBLIC bida_chat)
