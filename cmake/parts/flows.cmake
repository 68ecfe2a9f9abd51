# GEOS is loaded at run time, so only its header is needed here.
pkg_check_modules(geos QUIET geos)
if(NOT geos_FOUND)
  trajveil_missing("The library geos")
endif()
target_include_directories(trajveil_internal SYSTEM PRIVATE ${geos_INCLUDE_DIRS})
