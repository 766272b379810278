# find_package(mpiemu) gives mpiemu::mpi for MPI programs, and mpiemu::plugin for modules that --plugin loads.
if(TARGET mpiemu::mpi)
  return()
endif()
get_filename_component(mpiemu_ROOT_DIR "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(mpiemu_ROOT_DIR "${mpiemu_ROOT_DIR}/../../.." ABSOLUTE)

add_library(mpiemu::mpi INTERFACE IMPORTED)
target_include_directories(mpiemu::mpi INTERFACE "${mpiemu_ROOT_DIR}/include")
target_link_directories(mpiemu::mpi INTERFACE "${mpiemu_ROOT_DIR}/lib")
target_link_libraries(mpiemu::mpi INTERFACE -Wl,--as-needed -lmpiemu-fortran -lmpiemu-cuda -Wl,--no-as-needed -lmpiemu
                                            -lmpiemu-fiber -lm)

add_library(mpiemu::plugin INTERFACE IMPORTED)
target_compile_features(mpiemu::plugin INTERFACE cxx_std_20)
target_include_directories(mpiemu::plugin INTERFACE "${mpiemu_ROOT_DIR}/include" "${mpiemu_ROOT_DIR}/include/mpiemu")
target_link_directories(mpiemu::plugin INTERFACE "${mpiemu_ROOT_DIR}/lib")
target_link_libraries(mpiemu::plugin INTERFACE -lmpiemu-observe -lmpiemu-compute -lmpiemu-selectors -lmpiemu-colls
                                               -lmpiemu-transport -lmpiemu-platform -lmpiemu-base -lfmt)
