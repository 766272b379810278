mpiemu_tests(sim mpiemu-sim)
