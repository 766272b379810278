mpiemu_library(services PUBLIC mpiemu-observe mpiemu-selectors)
