bida_test(engine SOURCES damage_test.cpp scale_test.cpp upkeep_test.cpp LINK bida_engine bida_journal)
