mpiemu_tests(selectors mpiemu-study)
