mpiemu_library(report PUBLIC mpiemu-base PRIVATE mpiemu-platform nlohmann_json::nlohmann_json)
