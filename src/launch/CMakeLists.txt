find_package(PkgConfig REQUIRED)
pkg_check_modules(Elf REQUIRED libelf)  # elf_file.cpp loads it when needed

# Two libraries, so that the launcher does not load the simulator.
mpiemu_library(launcher SOURCES call_sites.cpp elf_file.cpp executable.cpp handover.cpp memory_file.cpp process.cpp
                                program.cpp real_mpi.cpp
               PUBLIC mpiemu-base mpiemu-rank PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
mpiemu_library(launch SOURCES process_host.cpp simulate.cpp simulate_processes.cpp PRIVATE mpiemu-launcher mpiemu-sim)
add_dependencies(mpiemu-launch mpiemu-auditor mpiemu-fold)
