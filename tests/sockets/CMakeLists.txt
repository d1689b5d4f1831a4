bida_test(sockets SOURCES websocket_frames_test.cpp LINK bida_server)
