# Each NAME.c here is a libFuzzer target, with its seeds in seeds/NAME and perhaps a dictionary NAME.dict.
# scripts/fuzz runs them. An ordinary build makes each a test that replays its seeds, whole and cut short.
option(TRAJVEIL_FUZZ "Link the fuzz targets with libFuzzer" OFF)

add_library(fuzz_support STATIC fuzz/support/fuzzing.c)
target_include_directories(fuzz_support PUBLIC fuzz)
target_link_libraries(fuzz_support PUBLIC trajveil_internal)

file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.c)
foreach(source ${fuzz_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
  if(TRAJVEIL_FUZZ)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE fuzz/support/replay.c)
    file(GLOB seeds CONFIGURE_DEPENDS fuzz/seeds/${name}/*)
    add_test(NAME fuzz_${name} COMMAND fuzz_${name} ${seeds})
  endif()
endforeach()

target_link_libraries(fuzz_gateway PRIVATE trajveil_server)
target_link_options(fuzz_gateway PRIVATE
                    -Wl,--wrap=gw_transfer,--wrap=gw_person_id_of,--wrap=gw_people_bundle,--wrap=gw_people_report)
