mpiemu_tests(mpi)
