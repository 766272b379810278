mpiemu_tests(smpi fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(smpi-tests PRIVATE SIMGRID_PREFIX="${SimGrid_PREFIX}" SIMGRID_RELEASE="${SimGrid_VERSION}")

# The tests build these themselves, with smpicc and smpicxx, and the platform against SimGrid.
mpiemu_lint_only(for-smpi programs/stated.c programs/replayer.cpp)
target_include_directories(for-smpi-for-lint BEFORE PRIVATE ${PROJECT_BINARY_DIR}/include/for-smpi)
add_library(compiled-platform MODULE programs/platform.cpp)
set_target_properties(compiled-platform PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/programs)
target_link_libraries(compiled-platform PRIVATE PkgConfig::SimGrid)
