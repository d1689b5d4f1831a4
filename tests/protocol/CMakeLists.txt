bida_test(protocol SOURCES json_test.cpp request_test.cpp LINK bida_chat)
