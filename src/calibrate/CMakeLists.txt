find_package(Eigen3 REQUIRED)
mpiemu_library(calibrate PUBLIC mpiemu-study PRIVATE mpiemu-hwloc nlohmann_json::nlohmann_json Eigen3::Eigen)

# Users get the benchmark as one source file, with the core kernel in it.
set(kernel_file ../compute/core_kernel.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_file} benchmark/mpiemu-benchmark.c)
file(READ ${kernel_file} kernel)
file(READ benchmark/mpiemu-benchmark.c source)
string(REPLACE "#include \"../${kernel_file}\"\n" "${kernel}" source "${source}")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/share/mpiemu/benchmark/mpiemu-benchmark.c CONTENT "@source@" @ONLY)

# Built with our own mpicc, it times this computer's core.
mpiemu_programs(benchmark ${PROJECT_BINARY_DIR}/lib/mpiemu benchmark/mpiemu-benchmark.c)
