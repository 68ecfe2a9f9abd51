# Parquet goes through DuckDB's library, which the build itself does not need. Where scripts/fetch-duckdb has
# brought it, it is installed too, in the places where src/io/library.c looks.
set(TRAJVEIL_DUCKDB "" CACHE PATH "The folder that scripts/fetch-duckdb filled")
foreach(folder ${TRAJVEIL_DUCKDB} ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/build)
  set(duckdb_files ${folder}/libduckdb.so ${folder}/libduckdb.LICENSE)
  if(EXISTS ${folder}/libduckdb.so)
    break()
  endif()
endforeach()

if(SKBUILD)
  # The environment's lib/trajveil, which both the command and the package can find.
  install(FILES ${duckdb_files} DESTINATION ${SKBUILD_DATA_DIR}/lib/trajveil COMPONENT wheel OPTIONAL)
else()
  install(FILES ${duckdb_files} DESTINATION lib/trajveil OPTIONAL)
endif()
