# Helpers, and the deliberately broken variants that the tests must catch.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c broken/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC trajveil_cli)
trajveil_require(test_support cmocka)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# Each unit/test_*.c is a cmocka test. Each tools/*.c is a program that the Python tests call.
file(GLOB programs CONFIGURE_DEPENDS unit/test_*.c tools/*.c)
foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  if(name MATCHES "^test_")
    add_test(NAME ${name} COMMAND ${name})
  endif()
endforeach()

target_link_options(fail_allocations PRIVATE -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc)

include(fuzz/fuzz.cmake)
