# The commands that the library lists, in the order of the help.
set(listed "")
foreach(name inspect convert stays simulate publish synth flows decoy mask partners audit budget)
  if(${PROJECT_SOURCE_DIR}/src/command/${name}.c IN_LIST library_sources)
    string(APPEND listed "TV_COMMAND(${name})\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT generated/commands.inc CONTENT "${listed}")
target_include_directories(trajveil_internal PRIVATE ${PROJECT_BINARY_DIR}/generated)
