mpiemu_tests(scripts)
