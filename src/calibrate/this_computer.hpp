#pragma once

#include <string>
#include <vector>

// Running mpiemu-benchmark here. Both throw Error.
namespace mpiemu::calibrate {

struct LocalRun {
  std::string output;
  std::string base;                    // the shipped platform whose library is most like the one that ran
  std::vector<std::string> overrides;  // that give it this computer's sockets, cores and caches
};

// Under a real MPI library. Its two commands may have options; empty ones are looked for on the PATH.
LocalRun run_benchmark_here(std::string mpicc, std::string mpirun);

// The seconds that the benchmark's compute kernel takes as a rank of ours.
double time_compute_here();

}  // namespace mpiemu::calibrate
