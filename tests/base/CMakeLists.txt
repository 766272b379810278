mpiemu_tests(base mpiemu-base)
