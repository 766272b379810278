mpiemu_tests(cuda mpiemu-calibrate)
