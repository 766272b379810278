mpiemu_library(selectors PUBLIC mpiemu-colls PRIVATE mpiemu-platform nlohmann_json::nlohmann_json)
mpiemu_compile_apart(*.cpp)
