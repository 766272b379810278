set(generated ${PROJECT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/mpi/bindings.cpp ${generated}/mpi/api.h ${PROJECT_BINARY_DIR}/include/mpi_functions.h
         ${PROJECT_BINARY_DIR}/share/mpiemu/coverage.md
  COMMAND ${CMAKE_COMMAND} -D TABLE=${CMAKE_CURRENT_SOURCE_DIR}/functions.txt -D BUILD=${PROJECT_BINARY_DIR}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/generate.cmake
  DEPENDS functions.txt generate.cmake VERBATIM)
configure_file(mpi.h ${PROJECT_BINARY_DIR}/include/mpi.h COPYONLY)

mpiemu_library(mpi PUBLIC mpiemu-rank mpiemu-fiber)
target_sources(mpiemu-mpi PRIVATE ${generated}/mpi/bindings.cpp)
set_source_files_properties(${generated}/mpi/bindings.cpp PROPERTIES COMPILE_OPTIONS "-Wno-unused-parameter;-Wno-shadow")
target_include_directories(mpiemu-mpi PRIVATE ${generated} ${PROJECT_BINARY_DIR}/include)
target_compile_definitions(mpiemu-mpi PRIVATE MPIEMU_VERSION="${PROJECT_VERSION}")
set_target_properties(mpiemu-mpi PROPERTIES OUTPUT_NAME mpiemu)
