#include "report/json.hpp"

#include <nlohmann/json.hpp>

#include "report/findings.hpp"

namespace mpiemu::report {
namespace {

using OrderedJson = nlohmann::ordered_json;

// Raise it when a key goes or changes its meaning.
constexpr int format_version = 1;

OrderedJson object(const observe::Result::Function& function) {
  return {{"name", function.name}, {"calls", function.calls}, {"seconds", to_seconds(function.time)}};
}

OrderedJson object(const observe::Result::Protocol& protocol) {
  return {{"name", protocol.name}, {"messages", protocol.messages}, {"bytes", protocol.bytes}};
}

OrderedJson object(const observe::Result::Algorithm& use) {
  return {{"collective", use.collective}, {"algorithm", use.algorithm}, {"calls", use.calls}};
}

OrderedJson object(const observe::Result::Region& region) {
  return {{"level", region.level}, {"seconds", to_seconds(region.time)}, {"entries", region.entries}};
}

template <typename Item>
OrderedJson array(const std::vector<Item>& items) {
  OrderedJson list = OrderedJson::array();
  for (const Item& item : items) list.push_back(object(item));
  return list;
}

}  // namespace

std::string json(const observe::Result& result) {
  OrderedJson document = {
      {"format", "mpiemu-result"},
      {"version", format_version},
      {"completed", result.completed},
      {"exit_status", result.exit_status},
      // The time at which a run broke off must not pass for a prediction.
      {"predicted_seconds", result.completed ? OrderedJson(to_seconds(result.predicted)) : OrderedJson()},
      {"compute_seconds", to_seconds(result.compute)},
      {"mpi_seconds", to_seconds(result.mpi)},
      {"sleep_seconds", to_seconds(result.sleep)},
      {"ranks", result.ranks},
      {"nodes", result.nodes},
      {"platform", result.platform},
      {"selector", result.selector},
      {"compute", result.compute_mode},
      {"network", result.network_mode()},
      {"messages", result.messages},
      {"bytes", result.bytes},
      {"functions", array(result.functions)},
      {"protocols", array(result.protocols)},
      {"algorithms", array(result.algorithms)},
      {"settings", result.settings},
      {"notes", result.notes},
  };
  document["allocation"] = result.is_scattered ? "random" : "compact";
  if (result.seed) document["seed"] = *result.seed;
  if (result.range)
    document["predicted_seconds_range"] = {to_seconds(result.range->front()), to_seconds(result.range->back())};
  if (!result.network_reason.empty()) document["network_reason"] = result.network_reason;
  if (result.energy) {
    document["energy_joules"] = result.energy->of_job();
    document["host_joules"] = result.energy->hosts;
    document["link_joules"] = result.energy->links;
    document["unused_joules"] = result.energy->unused;
  }
  if (result.stages) {
    document["startup_seconds"] = to_seconds(result.stages->startup);
    document["main_seconds"] = to_seconds(result.stages->main);
    document["shutdown_seconds"] = to_seconds(result.stages->shutdown);
    document["regions"] = array(result.regions);
    document["host_uncertainty"] = result.uncertainty;
    document["calibrated"] = result.calibrated;
    document["guessed"] = result.guessed;
  }
  if (!result.isolation.empty()) document["isolation"] = result.isolation;
  if (result.details) {
    for (std::size_t at = 0; at < observe::Details::part_names.size(); ++at) {
      document["critical_path_seconds"][observe::Details::part_names[at]] = result.details->critical_path[at];
    }
    document["findings"] = findings(result);
  }
  if (!result.completed) {
    document["stopped_at_seconds"] = to_seconds(result.predicted);
    document["failure"] = result.failure;
  }
  return file_text(document);
}

}  // namespace mpiemu::report
