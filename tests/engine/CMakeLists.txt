bida_test(engine SOURCES upkeep_test.cpp LINK bida_engine bida_journal)
