#include "study/fit.hpp"

#include <cmath>
#include <filesystem>

#include "cli/command.hpp"
#include "cli/job_options.hpp"
#include "cli/outputs.hpp"
#include "launch/input_files.hpp"
#include "platform/catalog.hpp"
#include "platform/quantity.hpp"

namespace mpiemu::cli {
namespace {

class Fit : public Command {
 public:
  void declare(Options& options) override {
    const auto set_time = [this](const std::string& text) {
      timing_.time = platform::parse_time(text).value_or(Time{});
      if (timing_.time == Time{}) throw Error("expected a time such as 4.9s, not '{}'", text);
    };
    const auto set_part = [this](const std::string& text) {
      timing_.is_main_part = text == "main";
      if (text != "main" && text != "all") timing_.region = static_cast<int>(parse_integer(text, 1));
    };
    options.value("--time", "TIME", set_time, "What this job took on the real machine, as in 4.9s").required();
    options.value("--of", "all|main|LEVEL", set_part,
                  "What was timed: the whole run (default), its main part, or a region of MPI_Pcontrol");
    options.value("-o,--output", "FILE", file_, "Write the platform with the speed that was found");
    add_job_options(options, job_);
    options.program(program_);
    options.footer(
        "  mpiemu fit --time 4.9s -np 1 --platform mine.json -o fitted.json ./app input\n"
        "  mpiemu run -np 512 --platform fitted.json ./app input");
  }

  int run() override {
    if (program_.empty()) throw Error("name the program to run, as in --time 4.9s -np 1 ./app");
    if (!job_.measure_compute || !job_.compute_file.empty()) throw Error("a fit has to measure compute itself");
    require_writable({file_}, inputs_of(job_, launch::command_files(program_)));
    const study::CoreFit fit = study::fit_cores(job_, program_, timing_);

    const std::string setting = fmt::format("node.core_rate={:.4g}", fit.core_rate);
    std::FILE* const out = file_ == "-" ? stderr : stdout;
    fmt::print(out, "For this program, the cores are {:.2f} times as fast as this computer's, give or take {:.0f}%.\n",
               fit.core_speed, std::ceil(100 * fit.uncertainty));
    for (const std::string& note : fit.result.notes) fmt::print(out, "Note: {}\n", note);
    if (file_.empty()) fmt::print("Use --set {} --set node.core_speed=1\n", setting);
    if (!file_.empty()) write_output(file_, platform_with(setting));
    return 0;
  }

 private:
  std::string platform_with(const std::string& setting) const {
    std::set<platform::Input> calibrated = sim::machine_for(job_).platform.calibrated;
    calibrated.insert(platform::Input::cores);
    Words overrides = job_.machine.overrides;
    overrides.insert(overrides.end(), {setting, "node.core_speed=1", platform::calibrated_override(calibrated)});
    if (file_ != "-") overrides.push_back("name=" + std::filesystem::path(file_).stem().string());
    return "// Written by mpiemu fit. The cores' speed holds for the program that it was fitted to.\n" +
           platform::resolve_platform(job_.machine.platform, overrides).json;
  }

  sim::Job job_;
  study::Timing timing_{};
  Words program_;
  std::string file_;
};

const Registration<Fit> registration("fit", "Fit the cores' speed to a program's time on the real machine");

}  // namespace
}  // namespace mpiemu::cli
