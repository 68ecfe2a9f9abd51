# The shared library, and what `cmake --install`, the .deb and the wheel hold.
include(CMakePackageConfigHelpers)

add_library(trajveil_shared SHARED $<TARGET_OBJECTS:trajveil_internal>)
target_link_libraries(trajveil_shared PRIVATE trajveil_internal)
# GCC exports functions that are compiled for several vector widths, whatever their visibility.
target_link_options(trajveil_shared PRIVATE -Wl,--version-script=${PROJECT_SOURCE_DIR}/packaging/exports.map)
target_include_directories(trajveil_shared INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(trajveil_shared PROPERTIES OUTPUT_NAME trajveil EXPORT_NAME trajveil)
get_property(programs TARGET programs PROPERTY MANUALLY_ADDED_DEPENDENCIES)

if(SKBUILD)
  # auditwheel bundles only what is linked, so this links what src/io/library.c loads on first use.
  file(CONFIGURE OUTPUT generated/carried.c CONTENT "typedef int nothing;\n")
  add_library(trajveil-carried MODULE ${PROJECT_BINARY_DIR}/generated/carried.c)
  target_link_libraries(trajveil-carried PRIVATE -Wl,--no-as-needed archive expat yajl geos_c pq)
  install(TARGETS trajveil_shared trajveil-carried DESTINATION trajveil COMPONENT wheel)
  install(TARGETS ${programs} DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
  return()
endif()

# The Python package as the tests and benchmarks import it.
file(GLOB python_sources CONFIGURE_DEPENDS bindings/python/trajveil/*.py)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/python/trajveil)
foreach(file ${python_sources} ${PROJECT_BINARY_DIR}/libtrajveil.so)
  get_filename_component(name ${file} NAME)
  file(CREATE_LINK ${file} ${PROJECT_BINARY_DIR}/python/trajveil/${name} SYMBOLIC)
endforeach()

set_target_properties(trajveil_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
install(TARGETS ${programs})
install(TARGETS trajveil_shared EXPORT trajveil)
install(FILES include/trajveil.h TYPE INCLUDE)

install(EXPORT trajveil NAMESPACE trajveil:: FILE trajveil-config.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/trajveil)
write_basic_package_version_file(trajveil-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/trajveil-config-version.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/trajveil)

# Relative, so that the file holds for whatever prefix is chosen when installing.
file(RELATIVE_PATH headers_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(packaging/trajveil.pc.in trajveil.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/trajveil.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

add_custom_command(OUTPUT trajveil.1 DEPENDS ${programs} packaging/manual.sh
                   COMMAND ${PROJECT_SOURCE_DIR}/packaging/manual.sh $<TARGET_FILE:trajveil> trajveil.1)
add_custom_target(manual ALL DEPENDS trajveil.1)
install(FILES ${PROJECT_BINARY_DIR}/trajveil.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/trajveil.bash RENAME trajveil
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(FILES LICENSE RENAME copyright TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The trajveil maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libarchive13 | libarchive13t64, libgeos-c1v5 | libgeos-c1t64, libexpat1, libyajl2, tzdata, wordnet-base")
# These are loaded only when an input needs them.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libproj-dev, libpq5")
include(CPack)
