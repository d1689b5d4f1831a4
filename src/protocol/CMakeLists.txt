find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)

bida_library(protocol
  SOURCES buffer.cpp error.cpp fields.cpp frame.cpp json.cpp json_parse.cpp limits.cpp names.cpp request.cpp
  PRIVATE Boost::json)
bida_hot(protocol)
