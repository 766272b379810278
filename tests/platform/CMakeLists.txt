mpiemu_tests(platform mpiemu-platform mpiemu-network mpiemu-hwloc PkgConfig::Hwloc)
