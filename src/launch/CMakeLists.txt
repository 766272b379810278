# Two libraries, so that the launcher does not load the simulator.
mpiemu_library(launcher SOURCES call_sites.cpp executable.cpp handover.cpp memory_file.cpp process.cpp program.cpp real_mpi.cpp
               PUBLIC mpiemu-base PRIVATE nlohmann_json::nlohmann_json)
mpiemu_library(launch SOURCES simulate.cpp PRIVATE mpiemu-launcher mpiemu-sim)
