bida_test(delivery SOURCES session_test.cpp LINK bida_delivery)
