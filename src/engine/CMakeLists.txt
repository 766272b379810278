mpiemu_library(engine PUBLIC mpiemu-base)
