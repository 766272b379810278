find_package(PkgConfig REQUIRED)
pkg_check_modules(Elf REQUIRED libelf)  # elf_file.cpp loads it when needed
pkg_check_modules(Dw REQUIRED IMPORTED_TARGET libdw)

# Two libraries, so that the launcher does not load the simulator.
mpiemu_library(launcher SOURCES elf_file.cpp executable.cpp handover.cpp memory_file.cpp process.cpp
                                program.cpp real_mpi.cpp
               PUBLIC mpiemu-base mpiemu-rank PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
mpiemu_library(launch SOURCES process_host.cpp simulate.cpp simulate_processes.cpp PRIVATE mpiemu-launcher mpiemu-sim)
add_dependencies(mpiemu-launch mpiemu-auditor mpiemu-fold)

# Loaded only when a report is written.
mpiemu_library(call-sites SOURCES call_sites.cpp PRIVATE mpiemu-base Boost::headers PkgConfig::Dw)
add_dependencies(mpiemu-launcher mpiemu-call-sites)
