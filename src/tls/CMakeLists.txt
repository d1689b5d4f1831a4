find_package(Boost 1.81 REQUIRED CONFIG)
find_package(OpenSSL 3 REQUIRED)

bida_library(tls SOURCES context.cpp session.cpp PUBLIC Boost::headers PRIVATE OpenSSL::SSL)
