mpiemu_tests(compute mpiemu-compute mpiemu-port nlohmann_json::nlohmann_json)
