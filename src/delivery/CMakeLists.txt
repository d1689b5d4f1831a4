bida_library(delivery
  SOURCES outgoing.cpp rate_limit.cpp requests.cpp session.cpp throttle.cpp waiting_frames.cpp window.cpp
  PUBLIC bida_model)
# Moving a variant that was just made, g++ 12 warns about the alternatives that it does not hold.
target_compile_options(bida_delivery PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
bida_hot(delivery)
