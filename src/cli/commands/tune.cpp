#include "study/tune/tune.hpp"

#include "cli/command.hpp"
#include "cli/commands/grid_options.hpp"
#include "cli/outputs.hpp"
#include "platform/quantity.hpp"
#include "report/progress.hpp"
#include "report/table.hpp"

namespace mpiemu::cli {
namespace {

std::string text_of(const study::Tuning& tuning, selectors::OpenMpiVersion version) {
  report::Table table({"collective", "ranks", "rules", "mean speed-up", "best speed-up", "at"});
  for (const study::Tuning::Gain& gain : tuning.gains) {
    table.add({std::string(name_of(gain.collective)), std::to_string(gain.ranks), std::to_string(gain.rules),
               fmt::format("{:.2f}", gain.mean_speedup), fmt::format("{:.2f}", gain.best_speedup),
               platform::format_bytes(gain.best_at)});
  }
  return table.text() + fmt::format(
                            "\nPredicted gain over Open MPI {}'s default rules: {:.2f} times as fast (geometric mean)\n"
                            "Give it the file with {}\n",
                            version.name(), tuning.mean_speedup, tuning.options);
}

class Tune : public Command {
 public:
  void declare(Options& options) override {
    add_grid_options(options, job_, grid_, "the powers of 4 from 4 to 1MiB");
    options.section("Output");
    options.value(
        "--openmpi", "VERSION", [this](const std::string& text) { version_ = selectors::OpenMpiVersion::named(text); },
        "The Open MPI that is to read the file, from 1.6 to 5.0 (default: 4.1)");
    options.value("-o,--output", "FILE|-", file_, "The rules file to write").required();
    options.footer(
        "  mpiemu tune --platform cluster -np 16,64 --collective allreduce,bcast -o my.rules\n"
        "  mpirun --mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_dynamic_rules_filename my.rules ./app");
  }

  int run() override {
    require_writable({file_}, inputs_of(job_));
    if (grid_.functions.empty()) grid_.functions = usual_collectives();
    if (grid_.sizes.empty()) {
      for (Bytes size = 4; size <= Bytes{1} << 20; size *= 4) grid_.sizes.push_back(size);
    }
    const study::Tuning tuning = study::tune(job_, grid_, version_, report::Progress("tuning").reporter());
    for (const std::string& note : tuning.notes) warn(note);
    write_output(file_, tuning.rules_file);
    fmt::print(file_ == "-" ? stderr : stdout, "{}", text_of(tuning, version_));
    return 0;
  }

 private:
  sim::Job job_;
  study::Grid grid_;
  selectors::OpenMpiVersion version_{{4, 1}};
  std::string file_;
};

const Registration<Tune> registration("tune",
                                      "Find the fastest algorithms on a platform, and write rules for Open MPI");

}  // namespace
}  // namespace mpiemu::cli
