mpiemu_tests(fuzz mpiemu-calibrate)
