bida_library(engine
  SOURCES connections.cpp engine.cpp engine_batch.cpp engine_damage.cpp engine_read.cpp engine_signals.cpp
          presence.cpp receipts.cpp remote_presence.cpp
  PUBLIC bida_jobs bida_bus)
bida_hot(engine)
