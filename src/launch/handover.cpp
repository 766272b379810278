#include "launch/handover.hpp"

#include <array>
#include <nlohmann/json.hpp>

#include "base/error.hpp"

namespace nlohmann {

template <>
struct adl_serializer<mpiemu::Time> {
  static void to_json(json& value, mpiemu::Time time) { value = time.count(); }
  static void from_json(const json& value, mpiemu::Time& time) { time = mpiemu::Time{value.get<std::int64_t>()}; }
};

template <typename T>
struct adl_serializer<std::optional<T>> {
  static void to_json(json& value, const std::optional<T>& maybe) { value = maybe ? json(*maybe) : json(); }
  static void from_json(const json& value, std::optional<T>& maybe) {
    maybe = value.is_null() ? std::nullopt : std::optional(value.get<T>());
  }
};

}  // namespace nlohmann

namespace mpiemu {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Energy, hosts, links, unused, hosts_without_figures)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PluginCall, function, algorithm, ranks, count, element_size, root)
}  // namespace mpiemu

namespace mpiemu::platform {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Binding, kind, numbers, rank)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SlurmLayout, order, plane_size, packs, binds_to_cores, fills_nodes, most_nodes,
                                   cpus_per_task, threads_per_core, tasks_per_core, gpus, gpus_per_task, tasks_per_gpu,
                                   excluded_hosts, first_node, bindings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(MachineRequest, platform, overrides, ranks, nodes, ranks_per_node,
                                                map_by, hostfile, oversubscribe, wrap_around, host_flops, cpus_per_rank,
                                                reads_hosts_as_open_mpi, hosts, allocation, rankfile, ranks_per_part,
                                                is_pattern, rank_by, ranked_parts, ranks_across_nodes, slurm, bindings,
                                                programs, program_of_ranks, node_choice, seed)
}  // namespace mpiemu::platform

namespace mpiemu::sim {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Job, machine, selector, algorithms, measure_compute, network, no_eager,
                                                stack_size, plugins, compute_file, traffic_file, saved_compute_file,
                                                trace_folder, timeline_file, wants_details, fold_size, shows_progress,
                                                repeats, exact_polls, command, given_variables, directory,
                                                repeated_files, samples, reports_host, reports_inputs,
                                                checks_saved_compute, text_trace_file)
}

namespace mpiemu::observe {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Details::RankTime, compute, transfer, waiting)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Details::Site, function, module, offset, calls, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Details::Span, start, end, in_mpi, function)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Details::Lane, rank, spans)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Details::Sizes, protocol, messages)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Details::Link, name, bytes, busy_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Details, ranks, sites, functions, lanes, ranks_per_cell, traffic, sizes, links,
                                   critical_path)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Result::Stages, startup, main, shutdown)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Result::Region, level, time, entries)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Result::Function, name, calls, time)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Result::Protocol, name, messages, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Result::Algorithm, collective, algorithm, calls)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Result, exit_status, completed, predicted, compute, mpi, sleep,
                                                platform, selector, ranks, nodes, compute_mode, flow_network, messages,
                                                bytes, functions, protocols, algorithms, settings, notes, failure,
                                                isolation, details, stages, regions, uncertainty, range, repeats,
                                                has_threads, host_core_rate, calibrated, guessed, variables_read,
                                                plugin_calls, seed, has_noise, is_scattered, simgrid_network,
                                                network_reason, energy)
}  // namespace mpiemu::observe

namespace mpiemu::launch {
namespace {

using Json = nlohmann::json;

// A sweep's state folder is known by its job's text. So that those of released versions still open, the fields that
// have been added since are left out while they have their defaults.
constexpr std::array added_fields = {"/machine/cpus_per_rank",
                                     "/repeats",
                                     "/exact_polls",
                                     "/command",
                                     "/given_variables",
                                     "/directory",
                                     "/repeated_files",
                                     "/samples",
                                     "/reports_host",
                                     "/reports_inputs",
                                     "/checks_saved_compute",
                                     "/text_trace_file",
                                     "/machine/reads_hosts_as_open_mpi",
                                     "/machine/hosts",
                                     "/machine/allocation",
                                     "/machine/rankfile",
                                     "/machine/ranks_per_part",
                                     "/machine/rank_by",
                                     "/machine/ranked_parts",
                                     "/machine/ranks_across_nodes",
                                     "/machine/slurm",
                                     "/machine/bindings",
                                     "/machine/programs",
                                     "/machine/program_of_ranks",
                                     "/machine/is_pattern",
                                     "/machine/node_choice",
                                     "/machine/seed"};

Json without_added_defaults(Json job) {
  const Json defaults = sim::Job{};
  for (const char* field : added_fields) {
    const Json::json_pointer at(field);
    if (job.at(at) == defaults.at(at)) job.at(at.parent_pointer()).erase(at.back());
  }
  return job;
}

template <typename T>
T decode(const std::string& text, const char* variable) {
  try {
    return Json::parse(text).get<T>();
  } catch (const Json::exception& error) {
    throw Error("the file that {} names is malformed: {}", variable, error.what());
  }
}

}  // namespace

std::string encode(const sim::Job& job) {
  try {
    return without_added_defaults(job).dump();
  } catch (const Json::type_error&) {
    throw Error("an option or a file name is not valid UTF-8");
  }
}

std::string encode(const observe::Result& result) {
  return Json(result).dump(-1, ' ', false, Json::error_handler_t::replace);
}

sim::Job decode_job(const std::string& text) { return decode<sim::Job>(text, job_variable); }

observe::Result decode_result(const std::string& text) { return decode<observe::Result>(text, result_variable); }

}  // namespace mpiemu::launch
