# What is installed, in two components: `server`, which CPack makes a .deb of, and `sdk`, for find_package(bida).

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(packaging ${PROJECT_SOURCE_DIR}/packaging)

# The SDK is static libraries, so those that it links privately are installed with it.
set(sdk_config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/bida)
set_target_properties(bida_sdk PROPERTIES EXPORT_NAME sdk)
install(TARGETS bida_sdk bida_client_core bida_client_sqlite bida_client_transport bida_protocol bida_sqlite bida_tls
  EXPORT bida-targets COMPONENT sdk INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/sdk/cpp/include/bida TYPE INCLUDE COMPONENT sdk)
install(EXPORT bida-targets NAMESPACE bida:: DESTINATION ${sdk_config_folder} COMPONENT sdk)
write_basic_package_version_file(bida-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${packaging}/bida-config.cmake ${PROJECT_BINARY_DIR}/bida-config-version.cmake
  DESTINATION ${sdk_config_folder} COMPONENT sdk)

install(TARGETS bida COMPONENT server)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC COMPONENT server)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC COMPONENT server)
# These two have fixed places, so `cmake --install` leaves them out unless it is given their component.
install(FILES ${packaging}/bida.service DESTINATION /lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
install(FILES ${packaging}/bida.conf DESTINATION /etc/bida COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL server service)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
if(NOT EXISTS ${PROJECT_SOURCE_DIR}/web/dist/index.html)
  set(CPACK_PRE_BUILD_SCRIPTS ${packaging}/no_web_chat.cmake)
endif()
set(CPACK_PACKAGE_CONTACT "The Bida developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "chat server whose messages arrive once and in order")
set(CPACK_PACKAGE_DESCRIPTION
  "Bida adds messaging to an app: direct chats and groups over WebSocket and HTTP.
This package has the server, with its web chat, and the command-line tools.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, init-system-helpers (>= 1.54~), procps")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS postgresql-client)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${packaging}/debian/*)
include(CPack)
