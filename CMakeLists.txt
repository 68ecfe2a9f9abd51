cmake_minimum_required(VERSION 3.22)
project(trajveil VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Share and use GPS trajectories without exposing anyone")

option(TRAJVEIL_TESTS "Build the tests" OFF)
set(TRAJVEIL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_definitions(_GNU_SOURCE)
# Without fused multiply-adds, a tally gives the same integers on every processor.
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes
                    -Wno-missing-field-initializers -Wno-missing-braces -Wno-pass-failed -Werror
                    -fopenmp-simd -fno-math-errno -fno-trapping-math -ffp-contract=off
                    -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_link_options(-Wl,--as-needed)
if(TRAJVEIL_SANITIZE)
  add_compile_options(-fsanitize=${TRAJVEIL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g)
  add_link_options(-fsanitize=${TRAJVEIL_SANITIZE})
endif()

include(GNUInstallDirs)
include(cmake/require.cmake)

# The command, the gateway and the tests link the internals; users link the shared library.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
add_library(trajveil_internal STATIC ${library_sources})
target_include_directories(trajveil_internal PUBLIC include src)
set_source_files_properties(src/command/registry.c PROPERTIES
                            COMPILE_DEFINITIONS TV_VERSION="${PROJECT_VERSION}")
find_package(Threads REQUIRED)
target_link_libraries(trajveil_internal PUBLIC Threads::Threads m ${CMAKE_DL_LIBS})
trajveil_require(trajveil_internal libsodium sqlite3 jansson glib-2.0 libxxhash)

file(GLOB parts CONFIGURE_DEPENDS cmake/parts/*.cmake)

file(GLOB cli_sources CONFIGURE_DEPENDS apps/cli/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.c$")
add_library(trajveil_cli STATIC ${cli_sources})
target_include_directories(trajveil_cli PUBLIC apps)
target_link_libraries(trajveil_cli PUBLIC trajveil_internal)
add_executable(trajveil apps/cli/main.c)
target_link_libraries(trajveil PRIVATE trajveil_cli)
add_custom_target(programs)
add_dependencies(programs trajveil)

foreach(part ${parts})
  include(${part})
endforeach()
include(cmake/install.cmake)

if(TRAJVEIL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
