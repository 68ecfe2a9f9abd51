# The report's files and the distribution's Leaflet become arrays in the library.
find_path(LEAFLET_DIR NAMES leaflet.min.js PATHS /usr/share/javascript/leaflet
          DOC "The folder that holds leaflet.min.js and leaflet.css")
if(NOT LEAFLET_DIR)
  trajveil_missing("Leaflet (libjs-leaflet, or -DLEAFLET_DIR=FOLDER)")
endif()

set(report_folder ${PROJECT_SOURCE_DIR}/src/report/assets)
set(report_source ${PROJECT_BINARY_DIR}/generated/report_assets.c)
file(GLOB_RECURSE report_assets CONFIGURE_DEPENDS ${report_folder}/*)
list(APPEND report_assets ${LEAFLET_DIR}/leaflet.min.js ${LEAFLET_DIR}/leaflet.css)
add_custom_command(
  OUTPUT ${report_source}
  COMMAND ${CMAKE_COMMAND} "-DFILES=${report_assets}" -DOUTPUT=${report_source}
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${report_assets} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  COMMENT "Embedding the report's files"
  VERBATIM)
target_sources(trajveil_internal PRIVATE ${report_source})
