bida_library(delivery SOURCES outgoing.cpp rate_limit.cpp requests.cpp session.cpp window.cpp PUBLIC bida_model)
