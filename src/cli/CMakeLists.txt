find_package(CLI11 REQUIRED)
mpiemu_library(cli SOURCES *.cpp batch/*.cpp PUBLIC mpiemu-base mpiemu-launcher mpiemu-platform mpiemu-report PRIVATE CLI11::CLI11)
# Optimising CLI11 would triple the time to compile it, and it runs for a millisecond.
set_source_files_properties(parser.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_DEFINITIONS MPIEMU_VERSION="${PROJECT_VERSION}")

# add_program(NAME SOURCE [ALIASES names...]) builds bin/NAME, and links to it under the other names.
function(add_program name source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" ALIASES)
  add_executable(${name} programs/${source})
  mpiemu_common_options(${name})
  mpiemu_optimise_little(${name})
  target_compile_options(${name} PRIVATE -fPIC)
  add_dependencies(${name} mpiemu-mpi mpiemu-cuda mpiemu-smpi mpiemu-fortran mpiemu-launch plugin-stamp)
  file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  foreach(alias ${arg_ALIASES})
    file(CREATE_LINK ${name} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${alias} SYMBOLIC)
  endforeach()
endfunction()

function(add_compiler_wrapper name variable default)
  add_program(${name} compiler_wrapper.cpp ALIASES ${ARGN})
  target_link_libraries(${name} PRIVATE mpiemu-base)
  target_compile_definitions(${name} PRIVATE MPIEMU_COMPILER_VARIABLE="${variable}" MPIEMU_DEFAULT_COMPILER="${default}"
                                             MPIEMU_VERSION="${PROJECT_VERSION}")
endfunction()

add_compiler_wrapper(mpicc MPIEMU_CC cc smpicc)
add_compiler_wrapper(mpicxx MPIEMU_CXX c++ mpic++ smpicxx)
add_compiler_wrapper(mpifort MPIEMU_FC gfortran mpif77 mpif90 smpif90 smpiff)

add_program(mpiemu mpiemu.cpp)
add_program(mpirun mpirun.cpp ALIASES mpiexec)
add_program(smpirun smpirun.cpp)
add_program(srun srun.cpp)
add_program(sbatch sbatch.cpp ALIASES qsub pjsub)

# Only scripts that run under mpiemu have this folder on their PATH.
function(add_node_tools)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/mpiemu/node)
  add_program(numactl node_tool.cpp ALIASES taskset hostname nproc scontrol)
  foreach(alias mpiexec.hydra orterun mpirun.mpich mpiexec.mpich mpirun.openmpi mpiexec.openmpi)
    file(CREATE_LINK ../../../bin/mpirun ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${alias} SYMBOLIC)
  endforeach()
endfunction()
add_node_tools()

foreach(program mpiemu mpirun smpirun srun sbatch numactl)
  target_link_libraries(${program} PRIVATE mpiemu-cli)
endforeach()
foreach(program mpiemu mpirun smpirun srun)
  add_dependencies(${program} numactl)
endforeach()
add_dependencies(sbatch mpirun srun)

# A module for each command. It depends only on the libraries that it calls.
file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp)
foreach(source ${commands})
  cmake_path(GET source STEM name)
  add_library(command-${name} MODULE ${source})
  mpiemu_common_options(command-${name})
  mpiemu_optimise_little(command-${name})
  set_target_properties(command-${name} PROPERTIES OUTPUT_NAME ${name} PREFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/mpiemu/commands)
  target_link_libraries(command-${name} PRIVATE mpiemu-cli mpiemu-calibrate nlohmann_json::nlohmann_json)
  target_link_options(command-${name} PRIVATE LINKER:--as-needed LINKER:--no-undefined)
  add_dependencies(mpiemu command-${name})
endforeach()
add_dependencies(smpirun command-replay)
target_link_libraries(command-platforms PRIVATE mpiemu-hwloc)
