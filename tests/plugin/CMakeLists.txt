mpiemu_tests(plugin nlohmann_json::nlohmann_json)
