bida_test(hooks SOURCES dispatcher_test.cpp gate_test.cpp LINK bida_engine bida_hooks bida_journal)
