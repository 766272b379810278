mpiemu_library(trace PUBLIC mpiemu-base)
