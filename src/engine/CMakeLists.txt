bida_library(engine
  SOURCES connections.cpp engine.cpp engine_batch.cpp engine_damage.cpp engine_read.cpp engine_signals.cpp
          presence.cpp remote_presence.cpp sweep.cpp upkeep.cpp
  PUBLIC bida_chat bida_store bida_bus)
bida_hot(engine)
