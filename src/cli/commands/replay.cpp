#include "study/replay.hpp"

#include <unistd.h>

#include "base/interruption.hpp"
#include "cli/command.hpp"
#include "cli/job_options.hpp"
#include "cli/run_request.hpp"
#include "launch/input_files.hpp"
#include "launch/staged_outputs.hpp"
#include "platform/simgrid/settings.hpp"

namespace mpiemu::cli {
namespace {

class Replay : public Command {
 public:
  void declare(Options& options) override {
    sim::Job& job = request_.job;
    job.environment = process_environment();
    options
        .value("TRACE", "", request_.program, "An OTF2 archive or its folder, or a time-independent trace of SimGrid")
        .required();
    add_machine_options(options, job.machine);
    options.section("Model");
    add_selector_options(options, job);
    add_model_options(options, job);
    options.choice("--compute", job.measure_compute, {{"recorded", true}, {"none", false}},
                   "Take the time between calls from the trace (default), or count it as zero");
    options.value(
        "--flops", "SPEED", [this](const std::string& text) { flops_ = platform::parse_flops(text); },
        "A core's speed, for a time-independent trace on a JSON platform (default: 1Gf)");
    add_output_options(options, request_);
    options.footer("  mpiemu replay --platform bgq --report bgq.html app.trace");
  }

  int run() override { return mpiemu_replay(request_, flops_); }

 private:
  RunRequest request_;
  double flops_ = 1e9;
};

const Registration<Replay> registration("replay", "Run a recorded trace on a simulated machine, without the program");

}  // namespace

int mpiemu_replay(RunRequest& request, double flops) {
  check_outputs(request, launch::trace_files(request.program.front()));
  const std::unique_ptr<trace::Trace> trace = trace::open_trace(request.program.front(), flops);
  if (!trace->has_durations) request.job.machine.host_flops = flops;
  request.job.shows_progress = !request.quiet && isatty(STDERR_FILENO) != 0;
  catch_interruption();
  const launch::StagedOutputs outputs(request.job);
  const observe::Result result = study::replay(request.job, *trace).result;
  outputs.publish(result);
  if (!result.completed) fmt::print(stderr, "mpiemu: {}\n", result.failure);
  return report_on(result, request);
}

}  // namespace mpiemu::cli
