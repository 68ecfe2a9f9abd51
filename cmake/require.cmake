find_package(PkgConfig REQUIRED)

function(trajveil_missing what)
  message(FATAL_ERROR "${what} is missing. On Debian or Ubuntu, this installs all that the build needs:\n"
                      "  ${PROJECT_SOURCE_DIR}/scripts/setup build\n")
endfunction()

# Links a target with pkg-config modules.
function(trajveil_require target)
  foreach(module ${ARGN})
    string(MAKE_C_IDENTIFIER ${module} name)
    pkg_check_modules(${name} QUIET IMPORTED_TARGET GLOBAL ${module})
    if(NOT ${name}_FOUND)
      trajveil_missing("The library ${module}")
    endif()
    target_link_libraries(${target} PUBLIC PkgConfig::${name})
  endforeach()
endfunction()
