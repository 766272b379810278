#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <filesystem>
#include <utility>

#include "base/files.hpp"
#include "base/installation.hpp"
#include "base/parallel.hpp"
#include "cli/command.hpp"
#include "cli/job_options.hpp"
#include "cli/parser.hpp"
#include "launch/real_mpi.hpp"
#include "platform/catalog.hpp"
#include "report/progress.hpp"
#include "study/sweep/outputs.hpp"
#include "study/sweep/runner.hpp"

namespace mpiemu::cli {
namespace {

class Sweep : public Command {
 public:
  void declare(Options& options) override {
    const auto set_shard = [this](const std::string& text) {
      const Words parts = split(text, '/');
      if (parts.size() != 2) throw Error("expected I/N, as in 2/8");
      const auto count = static_cast<std::size_t>(parse_integer(parts[1], 1));
      shard_ = {static_cast<std::size_t>(parse_integer(parts[0], 1, static_cast<std::int64_t>(count))) - 1, count};
    };
    options.section("Study");
    options.value(
        "--vary", "KEY=A,B,...", [this](const std::string& text) { plan_.add_axis(text); },
        "A platform key, platform, np, ppn, nodes, map-by, cpus-per-rank, selector, algorithm.COLL or a VARIABLE");
    options.value("--study", "FILE", study_path_, "The same, with options and the program, from JSON");
    add_job_options(options, job_);
    options.section("Output");
    options.value("--csv", "FILE|-", csv_file_, "A column for each varied key, and predicted_seconds");
    options.value("--json", "FILE|-", json_file_, "Each point's values and result");
    options.value("--report,--html", "FILE", page_file_, "A page with scaling and sensitivity plots");
    options.section("Running");
    options.value("-j,--jobs", "N", width_, "Points that run at once (default: one on each core)");
    options.value("--state", "FOLDER", folder_, "Keep the points' results here, also once the sweep has finished");
    options.value("--shard", "I/N", set_shard, "Run only every Nth point, from the Ith; run without this to merge");
    options.value("--slurm", "N", slurm_shards_, "Run N shards as a Slurm job array, wait for them and merge");
    options.program(program_);
    options.footer(
        "PROGRAM may be an OTF2 trace, or a study file. After an interruption, the same command goes on.\n\n"
        "  mpiemu sweep -np 256 --vary network.bandwidth=100Gbps,400Gbps --vary ppn=16,32 --report out.html ./app");
  }

  int run() override {
    if (!program_.empty() && boost::iends_with(program_[0], ".json")) {
      if (program_.size() > 1) return run_with_trailing_options();
      study_path_ = std::exchange(program_, {})[0];
    }
    if (!study_path_.empty()) take_study();
    if (program_.empty()) program_ = study_.program;
    if (program_.empty()) throw Error("name the program to run, as in --vary np=4,16 ./app");
    if (plan_.axes().empty()) throw Error("say what to vary, as in --vary network.latency=1us,2us");
    if (csv_file_ == json_file_ && !csv_file_.empty()) throw Error("--csv and --json both name {}", csv_file_);
    for (const std::string& file : {csv_file_, json_file_, page_file_}) {
      if (!file.empty()) require_writable(file, {program_.front(), job_.machine.platform, study_path_});
    }
    check_keys();

    study::SweepRunner runner(plan_, job_, program_, folder_);
    if (slurm_shards_ && !shard_) submit(runner.folder());
    runner.run(shard_.value_or(study::SweepRunner::Shard{}), width_, report::Progress("sweeping").reporter());
    if (shard_) return 0;
    study::SweepOutputs outputs{plan_, study_.description.empty()
                                           ? std::filesystem::path(program_.front()).filename().string()
                                           : study_.description};
    for (std::optional<observe::Result>& result : runner.results()) outputs.results.push_back(std::move(*result));
    write(outputs);
    const auto failed = std::ranges::count(outputs.results, false, &observe::Result::completed);
    if (folder_.empty() && (failed == 0 || failed == std::ssize(outputs.results))) runner.remove_folder();
    if (failed > 0) throw Error("{} of {} points failed", failed, plan_.size());
    return 0;
  }

 private:
  // What follows a study file was taken for a program's arguments.
  int run_with_trailing_options() const {
    Sweep again;
    again.arguments = arguments;
    again.arguments.insert(again.arguments.end() - std::ssize(program_), "--study");
    Options options;
    again.declare(options);
    parse(options, "mpiemu sweep", "", again.arguments);
    return again.run();
  }

  // What the command line itself says wins, so it is read again after the study.
  void take_study() {
    study_ = study::read_study(study_path_);
    Options from_study, from_user;
    sim::Job job{.machine = {.ranks = 0}};
    add_job_options(from_study, job);
    try {
      for (const study::SweepPlan::Axis& axis : study_.axes) plan_.add_axis(axis);
      parse(from_study, "mpiemu sweep", "", study_.options);
    } catch (const Error& error) {
      throw Error("{}: {}", study_path_, error.what());
    }
    Sweep again;
    again.job_ = job;
    again.declare(from_user);
    parse(from_user, "mpiemu sweep", "", arguments);
    job_ = again.job_;
  }

  // A misspelt key would fail every point.
  void check_keys() const {
    for (const study::SweepPlan::Axis& axis : plan_.axes()) {
      study::SweepPlan alone;
      alone.add_axis(axis);
      for (const std::string& assignment : alone.job_at({}, 0).machine.overrides) platform::check_override(assignment);
    }
  }

  void submit(const std::string& folder) const {
    Words words = {std::to_string(*slurm_shards_), folder, installed_path("bin/mpiemu")};
    words.insert(words.end(), arguments.begin(), arguments.end());
    write_file(folder + "/shard.sh",
               "#!/bin/sh\nshards=$1 mpiemu=$3\nshift 3\nexec \"$mpiemu\" sweep --shard "
               "\"$SLURM_ARRAY_TASK_ID/$shards\" \"$@\"\n");
    fmt::print(stderr, "mpiemu: waiting for a Slurm job array of {} shards, whose logs are in {}\n", *slurm_shards_,
               folder);
    launch::output_of(
        R"(sbatch --wait --job-name=mpiemu-sweep --array="1-$1" --output="$2/shard-%a.log" "$2/shard.sh" "$@")", words);
  }

  void write(const study::SweepOutputs& outputs) const {
    if (!csv_file_.empty()) write_output(csv_file_, outputs.csv());
    if (!json_file_.empty()) write_output(json_file_, outputs.json());
    if (!page_file_.empty()) write_output(page_file_, outputs.html());
    if (csv_file_ != "-" && json_file_ != "-") fmt::print("{}", outputs.text());
  }

  sim::Job job_{.machine = {.ranks = 0}};
  study::SweepPlan plan_;
  study::StudyFile study_;
  std::string study_path_;
  Words program_;
  std::string csv_file_;
  std::string json_file_;
  std::string page_file_;
  std::string folder_;
  int width_ = available_cores();
  std::optional<study::SweepRunner::Shard> shard_;
  std::optional<int> slurm_shards_;
};

const Registration<Sweep> registration("sweep", "Run a program on every combination of some what-ifs");

}  // namespace
}  // namespace mpiemu::cli
