mpiemu_tests(examples)
