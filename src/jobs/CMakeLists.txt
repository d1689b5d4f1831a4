bida_library(jobs SOURCES chat_chores.cpp file_sweep.cpp retention.cpp runner.cpp stream_timeouts.cpp tidying.cpp PUBLIC bida_chat)
