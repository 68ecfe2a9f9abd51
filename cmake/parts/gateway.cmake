# The gateway is a program of its own, so that no other command loads TLS and HTTP libraries.
set(gateway_folder ${PROJECT_SOURCE_DIR}/apps/server)

file(READ ${gateway_folder}/openapi.json openapi)
string(CONFIGURE "${openapi}" openapi @ONLY)
string(HEX "${openapi}" openapi)
string(REGEX REPLACE "(..)" "\\\\x\\1" openapi "${openapi}")
file(CONFIGURE OUTPUT generated/openapi.c CONTENT "const char gw_openapi[] = \"@openapi@\";\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${gateway_folder}/openapi.json)

file(GLOB_RECURSE gateway_sources CONFIGURE_DEPENDS ${gateway_folder}/*.c)
list(FILTER gateway_sources EXCLUDE REGEX "/main\\.c$")
add_library(trajveil_server OBJECT ${gateway_sources} ${PROJECT_BINARY_DIR}/generated/openapi.c)
target_link_libraries(trajveil_server PUBLIC trajveil_cli)
trajveil_require(trajveil_server libmicrohttpd gnutls libcurl)
add_executable(trajveil-gateway ${gateway_folder}/main.c)
target_link_libraries(trajveil-gateway PRIVATE trajveil_server)
# This program faces the internet.
target_compile_options(trajveil_server PRIVATE -fstack-protector-strong -fstack-clash-protection)
target_link_options(trajveil-gateway PRIVATE -Wl,-z,relro,-z,now)
add_dependencies(programs trajveil-gateway)

install(DIRECTORY ${gateway_folder}/providers DESTINATION ${CMAKE_INSTALL_DATADIR}/trajveil)
install(FILES ${gateway_folder}/trajveil.service DESTINATION lib/systemd/system)

if(TRAJVEIL_TESTS)
  add_executable(own_cell_gateway ${gateway_folder}/main.c tests/gateway/own_cell_only.c)
  target_link_libraries(own_cell_gateway PRIVATE trajveil_server)
  target_link_options(own_cell_gateway PRIVATE -Wl,--wrap=tv_bundle_for)

  add_library(glib_locks OBJECT tests/races/glib_locks.c)
  trajveil_require(glib_locks glib-2.0)
  if(TRAJVEIL_SANITIZE MATCHES thread)
    file(STRINGS tests/races/glib_locks.c wraps REGEX "^WRAPPED")
    list(TRANSFORM wraps REPLACE "WRAPPED\\((.*)\\).*" "-Wl,--wrap=\\1")
    target_link_libraries(trajveil_server INTERFACE $<TARGET_OBJECTS:glib_locks> ${wraps})
  endif()

  add_executable(gateway_load bench/gateway_load.c)
  target_link_libraries(gateway_load PRIVATE trajveil_internal)
  trajveil_require(gateway_load gnutls)
endif()
