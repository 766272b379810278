#include "launch/staged_outputs.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "base/error.hpp"

namespace mpiemu::launch {

StagedOutputs::StagedOutputs(sim::Job& job) {
  for (std::string* output : {&job.traffic_file, &job.saved_compute_file, &job.trace_folder, &job.timeline_file}) {
    if (!output->empty() && !is_written_in_place(*output)) *output = outputs_.emplace_back(*output).written;
  }
}

void require_unread(const std::string& output, const observe::Result& result) {
  if (result.files.has_opened_to_read(output)) throw Error("will not overwrite {}, which the program has read", output);
}

void StagedOutputs::publish(const observe::Result& result) const {
  if (result.was_cut_off()) return;
  for (const Staged& output : outputs_) {
    if (!std::filesystem::exists(output.written)) continue;
    require_unread(output.target, result);
    if (result.completed || !std::filesystem::exists(output.target)) {
      output.draft.publish();
    } else {
      fmt::print(stderr, "mpiemu: {} stays as it was, since the run failed\n", output.target);
    }
  }
}

}  // namespace mpiemu::launch
