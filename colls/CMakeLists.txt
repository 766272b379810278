mpiemu_library(colls PUBLIC mpiemu-base)
