bida_library(jobs SOURCES file_sweep.cpp retention.cpp runner.cpp stream_timeouts.cpp PUBLIC bida_chat)
