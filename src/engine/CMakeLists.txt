bida_library(engine
  SOURCES attachments.cpp connections.cpp engine.cpp engine_batch.cpp engine_damage.cpp engine_forward.cpp
          engine_read.cpp engine_signals.cpp lanes.cpp presence.cpp publisher.cpp readings.cpp readings_lag.cpp
          readings_run.cpp receipts.cpp remote_presence.cpp turns.cpp
  PUBLIC bida_jobs bida_bus)
bida_hot(engine)
