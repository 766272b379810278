mpiemu_library(observe PUBLIC mpiemu-port mpiemu-transport PRIVATE mpiemu-trace nlohmann_json::nlohmann_json)
