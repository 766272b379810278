mpiemu_tests(predictions)
