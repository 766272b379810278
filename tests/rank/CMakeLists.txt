mpiemu_tests(rank)
