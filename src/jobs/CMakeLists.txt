bida_library(jobs SOURCES retention.cpp runner.cpp stream_timeouts.cpp PUBLIC bida_chat)
