bida_library(engine
  SOURCES connections.cpp engine.cpp engine_read.cpp presence.cpp upkeep.cpp
  PUBLIC bida_chat bida_store bida_bus)
