# Expat and YAJL are loaded when first needed, so the build takes only their headers.
foreach(header expat.h yajl/yajl_parse.h)
  string(MAKE_C_IDENTIFIER ${header} name)
  find_path(${name}_folder ${header})
  if(NOT ${name}_folder)
    trajveil_missing("The header ${header}")
  endif()
  target_include_directories(trajveil_internal SYSTEM PRIVATE ${${name}_folder})
endforeach()
