#include "study/tune.hpp"

#include "cli/command.hpp"
#include "cli/commands/grid_options.hpp"
#include "platform/quantity.hpp"
#include "report/progress.hpp"
#include "report/table.hpp"

namespace mpiemu::cli {
namespace {

std::string text_of(const study::Tuning& tuning) {
  report::Table table({"collective", "ranks", "rules", "mean speed-up", "best speed-up", "at"});
  for (const study::Tuning::Gain& gain : tuning.gains) {
    table.add({std::string(name_of(gain.collective)), std::to_string(gain.ranks), std::to_string(gain.rules),
               fmt::format("{:.2f}", gain.mean_speedup), fmt::format("{:.2f}", gain.best_speedup),
               platform::format_bytes(gain.best_at)});
  }
  return table.text() +
         fmt::format("\nPredicted gain over Open MPI 4.1's default rules: {:.2f} times as fast (geometric mean)\n",
                     tuning.mean_speedup);
}

class Tune : public Command {
 public:
  void declare(Options& options) override {
    add_grid_options(options, job_, grid_, "the powers of 4 from 4 to 1MiB");
    options.section("Output");
    options.value("-o,--output", "FILE|-", file_, "The rules file to write").required();
    options.footer(
        "  mpiemu tune --platform cluster -np 16,64 --collective allreduce,bcast -o my.rules\n"
        "  mpirun --mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_dynamic_rules_filename my.rules ./app");
  }

  int run() override {
    require_writable(file_, {job_.machine.platform, job_.machine.hostfile});
    if (grid_.functions.empty()) grid_.functions = usual_collectives();
    if (grid_.sizes.empty()) {
      for (Bytes size = 4; size <= Bytes{1} << 20; size *= 4) grid_.sizes.push_back(size);
    }
    const study::Tuning tuning = study::tune(job_, grid_, report::Progress("tuning").reporter());
    write_output(file_, tuning.rules_file);
    fmt::print(file_ == "-" ? stderr : stdout, "{}", text_of(tuning));
    return 0;
  }

 private:
  sim::Job job_;
  study::Grid grid_;
  std::string file_;
};

const Registration<Tune> registration("tune",
                                      "Find the fastest algorithms on a platform, and write rules for Open MPI");

}  // namespace
}  // namespace mpiemu::cli
