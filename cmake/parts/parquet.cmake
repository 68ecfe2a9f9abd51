# Parquet is a module that is loaded when needed. It is built where Apache Arrow's C++ library is found: on the
# system, or in Arrow's own Python wheel, which `make` fetches. The wheel's two libraries travel with the module.
add_custom_target(parquet)

cmake_path(SET venv "$ENV{VENV}")
if(NOT venv)
  set(venv build/venv)
endif()
cmake_path(ABSOLUTE_PATH venv BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
file(GLOB wheel ${venv}/lib/python*/site-packages/pyarrow)
set(TRAJVEIL_PYARROW "" CACHE PATH "The folder of the pyarrow package to take Parquet from")
if(TRAJVEIL_PYARROW)
  set(wheel ${TRAJVEIL_PYARROW})
endif()

include(CheckLanguage)
if(NOT CMAKE_CXX_COMPILER)
  unset(CMAKE_CXX_COMPILER CACHE) # look again, in case one was installed since
endif()
check_language(CXX)
pkg_check_modules(system_parquet QUIET IMPORTED_TARGET parquet>=21)
if(NOT CMAKE_CXX_COMPILER OR NOT (wheel OR system_parquet_FOUND))
  message(STATUS "Building without Parquet, which needs a C++ compiler and Apache Arrow 21 or later")
  return()
endif()
enable_language(CXX)

set(module_folder ${PROJECT_BINARY_DIR}/modules)
add_library(parquet_module MODULE plugins/parquet/module.cc)
add_dependencies(parquet parquet_module)
target_include_directories(parquet_module PRIVATE src)
set_target_properties(parquet_module PROPERTIES
                      PREFIX "" OUTPUT_NAME trajveil-parquet LIBRARY_OUTPUT_DIRECTORY ${module_folder}
                      CXX_STANDARD 20 CXX_VISIBILITY_PRESET hidden COMPILE_OPTIONS "-Wall;-Wextra" LINK_OPTIONS ""
                      BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
if(wheel)
  file(GLOB arrow_libraries ${wheel}/libarrow.so.* ${wheel}/libparquet.so.*)
  file(MAKE_DIRECTORY ${module_folder})
  foreach(library ${arrow_libraries})
    get_filename_component(name ${library} NAME)
    file(CREATE_LINK ${library} ${module_folder}/${name} COPY_ON_ERROR)
  endforeach()
  target_include_directories(parquet_module SYSTEM PRIVATE ${wheel}/include)
  target_link_libraries(parquet_module PRIVATE ${arrow_libraries})
  file(GLOB arrow_notices ${wheel}-*.dist-info/licenses/*.txt)
else()
  target_link_libraries(parquet_module PRIVATE PkgConfig::system_parquet)
endif()

# src/io/parquet_library.c looks for it here.
install(TARGETS parquet_module DESTINATION lib/trajveil/modules)
install(FILES ${arrow_libraries} ${arrow_notices} DESTINATION lib/trajveil/modules)
