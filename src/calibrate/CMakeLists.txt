find_package(Eigen3 REQUIRED)
mpiemu_library(calibrate PUBLIC mpiemu-study PRIVATE nlohmann_json::nlohmann_json Eigen3::Eigen)

# Users get the benchmark as source. Built with our own mpicc, it times this computer's core.
mpiemu_data(benchmark benchmark/mpiemu-benchmark.c)
mpiemu_programs(benchmark ${PROJECT_BINARY_DIR}/lib/mpiemu benchmark/mpiemu-benchmark.c)
