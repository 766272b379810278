#include "cli/command.hpp"
#include "cli/run_request.hpp"

namespace mpiemu::cli {
namespace {

class Run : public Command {
 public:
  void declare(Options& options) override {
    add_run_options(options, request_);
    options.footer(
        "Build PROGRAM with mpiemu's mpicc or mpicxx. All that follows PROGRAM is its own.\n\n"
        "  mpiemu run -np 512 --platform bgq ./app input.dat\n"
        "  mpiemu run -np 64 --ppn 16 --set network.bandwidth=25GB/s --json result.json ./app");
  }

  int run() override { return run_and_report(request_); }

 private:
  RunRequest request_;
};

const Registration<Run> registration("run", "Run an MPI program on a simulated machine and predict its time");

}  // namespace
}  // namespace mpiemu::cli
