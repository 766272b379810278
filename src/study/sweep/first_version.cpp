#include "study/sweep/first_version.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/installation.hpp"
#include "launch/executable.hpp"
#include "launch/handover.hpp"
#include "launch/input_files.hpp"
#include "sim/computer.hpp"
#include "sim/settings_report.hpp"
#include "study/sweep/variables.hpp"
#include "transport/protocol.hpp"

namespace mpiemu::study {
namespace {

std::string stamp_of(const std::string& path) {
  std::error_code missing;
  const auto time = std::filesystem::last_write_time(path, missing);
  return missing ? "" : fmt::format("{} {}\n", path, time.time_since_epoch().count());
}

std::string first_mark_of(const SweepPlan& plan, const SweepPoint& study) {
  const sim::Job& job = study.job;
  std::string text = fmt::format("mpiemu-sweep 1\n{}\n{}\n", launch::encode(job), fmt::join(study.program, "\n"));
  text += stamp_of(study.is_trace() ? study.program.front() : launch::find_executable(study.program.front()));
  for (const std::string& file : {job.machine.platform, job.selector, job.machine.hostfile, job.compute_file})
    text += stamp_of(file);
  Environment environment = job.environment;
  environment.merge(inherited_settings());
  for (const auto& [name, value] : environment) {
    if (transport::is_protocol_variable(name) || name.starts_with("OMPI_MCA_") || job.environment.contains(name))
      text += fmt::format("{}={}\n", name, value);
  }
  for (const SweepPlan::Axis& axis : plan.axes()) {
    text += fmt::format("{}={}\n", axis.key, fmt::join(axis.values, ","));
    for (const std::string& value : axis.values) text += stamp_of(value);
  }
  return text;
}

bool is_newer_than(const std::string& stored, const std::vector<std::string>& inputs) {
  return std::filesystem::exists(stored) && std::ranges::all_of(inputs, [&](const std::string& input) {
           return input.starts_with(installed_path("share")) ||
                  std::filesystem::last_write_time(input) <= std::filesystem::last_write_time(stored);
         });
}

}  // namespace

std::optional<FirstVersionFolder> FirstVersionFolder::open(const std::string& folder, const std::string& mark,
                                                           const SweepPlan& plan, const SweepPoint& study) {
  if (mark != first_mark_of(plan, study)) return std::nullopt;
  return FirstVersionFolder(folder, plan, study);
}

std::optional<observe::Result> FirstVersionFolder::result_of(std::size_t point) const {
  const std::string file = fmt::format("{}/point-{}.json", folder_, point);
  if (!is_newer_than(file, launch::command_files(study_.program)) ||
      !is_newer_than(file, launch::model_files(plan_->job_at(study_.job, point))))
    return std::nullopt;
  observe::Result result = launch::decode_result(read_text_file(file));
  result.notes.push_back(
      "an earlier release of mpiemu stored this, with its own models and no record of the program's inputs; name "
      "another --state to run it anew");
  return result;
}

// It kept one for each number of ranks, whatever else was varied.
std::optional<std::string> FirstVersionFolder::compute_of(const SweepPoint& point) const {
  const std::string file = fmt::format("{}/compute-{}.txt", folder_, point.job.machine.ranks);
  if (!is_newer_than(file, launch::command_files(study_.program))) return std::nullopt;
  bool may_have_threads = true;
  for (std::size_t at = 0; at < plan_->size() && may_have_threads; ++at)
    may_have_threads = result_of(at).value_or(observe::Result{}).isolation != "fiber";
  const auto given_to_the_program = [&](sim::Job job) {
    const std::string cores = may_have_threads ? sim::describe_cores(sim::machine_for(job)) : "";
    std::erase_if(job.environment, [](const auto& each) { return !sim::is_for_the_program(each.first); });
    return std::pair(cores, job.environment);
  };
  for (std::size_t at = 0; at < plan_->size(); ++at) {
    const sim::Job other = plan_->job_at(study_.job, at);
    if (other.machine.ranks == point.job.machine.ranks &&
        given_to_the_program(other) != given_to_the_program(point.job))
      return std::nullopt;
  }
  return plan_->program_at(study_.program, 0) == study_.program ? std::optional(file) : std::nullopt;
}

}  // namespace mpiemu::study
